// One machine lies. It is an honest session whose messages are rewritten on their way out.

#include "tests/mesh/meshes.hpp"

namespace rollback::test {
namespace {

// Applies `edit(victim, message)` to every `Body` that the liar sends.
template <class Body, class Edit>
void rewrite(Match& match, std::size_t liar, Edit edit) {
  match[liar].tap.filter = [&match, liar, edit](const Address& to, const codec::Message& message,
                                                Bytes) mutable {
    Machine& victim = match[static_cast<std::size_t>(to.id())];
    if (!is<Body>(message)) {
      return true;
    }
    Body body = std::get<Body>(message.body);
    edit(to.id(), body);
    victim.tap.inject(match[liar].address, encoded({message.conn_id, body}));
    return false;
  };
}

// Applies `edit(victim, status)` to what machine 2 of three says about slot 1.
template <class Edit>
void lie_about_slot_1(Match& match, Edit edit) {
  rewrite<codec::Input>(match, 2,
                        [edit, table = codec::ListBuffer<codec::Status>()](
                            std::uint64_t victim, codec::Input& input) mutable {
                          codec::Status status = input.statuses[1];
                          edit(victim, status);
                          table = {};
                          table.push_back(input.statuses[0]);
                          table.push_back(status);
                          table.push_back(input.statuses[2]);
                          input.statuses = table.list();
                        });
}

TEST_CASE("different inputs to different peers are detected at the next checksum") {
  Match match(in_v2(mesh_setup(3, quick_link)));
  match.script = [](int, Frame, std::span<std::byte> input) { input[0] = std::byte{0}; };
  match.run(500ms);
  // All its deltas are zero runs; turning them into FF runs sends machine 1 other inputs.
  ByteVector payload;
  rewrite<codec::Input>(match, 2, [&](std::uint64_t victim, codec::Input& input) {
    payload.assign(input.payload.begin(), input.payload.end());
    if (victim == 1 && !payload.empty()) {
      payload[0] |= std::byte{2};
      input.payload = payload;
    }
  });
  match.run(1s);
  match[2].tap.filter = nullptr;
  CHECK(match[0].first(EventKind::desync_detected).frame == 60);
  CHECK(match[0].first(EventKind::desync_detected).player == 1);
}

TEST_CASE("a low claim holds a peer back only while it lasts, and a high one releases nothing") {
  for (const Frame claim : {Frame{0}, Frame{2'000'000'000}}) {
    Match match(in_v2(mesh_setup(3, quick_link)));
    match.run(1s);
    lie_about_slot_1(match,
                     [=](std::uint64_t, codec::Status& status) { status = {.last_frame = claim}; });
    if (claim > 0) {
      match[1].mode = Machine::Mode::polling;
    }
    match.run(2s);
    CHECK(match[0].session->confirmed_frame() < 70);
    CHECK(match[0].session->stats().waiting_for == (claim > 0 ? 1 : 2));
    match[2].tap.filter = nullptr;
    match[1].mode = Machine::Mode::ticking;
    match.run(3s);
    check_full_speed(match, {0, 1, 2});
    match.check_agreement();
  }
}

TEST_CASE("false checksums are counted against the liar alone, and eject nobody") {
  Match match(mesh_setup(3, quick_link));
  if (tests_v2()) {
    rewrite<codec::ChecksumReport>(
        match, 2, [](std::uint64_t, codec::ChecksumReport& report) { ++report.checksum.low; });
  } else {
    match[2].tap.any_filter = editing_data(match[2].tap, [](const Address&, native::Data& data) {
      for (std::size_t index = 0; data.extras && index < data.extras->report_count; ++index) {
        ++data.extras->reports[index].checksum.low;
      }
    });
  }
  match.run(15500ms);
  match[2].tap.filter = nullptr;
  match[2].tap.any_filter = nullptr;
  CHECK(match[0].peer(2).checksum_mismatches == 15);
  CHECK(match[0].peer(1).checksum_mismatches == 0);
  CHECK(match[0].count(EventKind::desync_warning) == 1);
  check_full_speed(match, {0, 1, 2});
}

TEST_CASE("a false floor holds a peer only while it lasts, and confirms nothing that is missing") {
  struct Lie {
    Frame floor;
    std::uint32_t rounds_ahead;
    bool admits_the_drop;  // Its floors count until it does.
  };
  constexpr Frame high = 2'000'000'000;
  for (const Lie lie : {Lie{0, 0, false}, Lie{high, 0, false}, Lie{high, 1000, true},
                        Lie{0, 0, true}, Lie{high, 0, true}}) {
    INFO("floor " << lie.floor << ", " << lie.rounds_ahead << " rounds ahead");
    Match match(in_v2(continuing(4, quick_link)));
    match.run(1s);
    match[2].tap.filter = [&](const Address& to, codec::Message message, Bytes) {
      codec::ListBuffer<codec::Floor> floors;
      codec::ListBuffer<codec::Status> table;
      for (std::size_t slot = 0; slot < 4; ++slot) {
        floors.push_back({lie.floor});
        table.push_back({.last_frame = high});
      }
      if (auto* reply = std::get_if<codec::FloorReply>(&message.body)) {
        *reply = {reply->round + lie.rounds_ahead, floors.list()};
      } else if (is<codec::Input>(message) && !lie.admits_the_drop) {
        std::get<codec::Input>(message.body).statuses = table.list();
      }
      if (to == match[0].address) {
        match[0].tap.inject(match[2].address, encoded(message));
      }
      return to != match[0].address;
    };
    match[3].session->leave();
    match.run(2s);
    const bool holds = lie.rounds_ahead > 0 || !lie.admits_the_drop;
    CHECK((match[0].session->confirmed_frame() < 90) == holds);
    CHECK(match[0].session->stats().waiting_for == (holds ? 2 : -1));
    CHECK(match[0].session->confirmed_frame() <= match[0].peer(1).newest_input);
    match[2].tap.filter = nullptr;
    match.run(3s);
    check_full_speed(match, {0, 1, 2});
    match.check_agreement();
  }
}

TEST_CASE("a poisoned snapshot is shown by the joiner's next checksum") {
  MatchSetup setup = continuing(2, quick_link);
  setup.config.hot_join = HotJoinMode::on;
  Match match(setup);
  match.run(1s);
  match[1].crash();
  match[1].rejoin();
  ByteVector state;
  if (tests_v2()) {
    rewrite<codec::StateSnapshot>(match, 0, [&](std::uint64_t, auto& snapshot) {
      state.assign(snapshot.state.begin(), snapshot.state.end());
      state.back() ^= std::byte{1};
      snapshot.state = state;
      snapshot.checksum = checksum_of(state);
    });
  } else {
    // The joiner catches up from its state, so false inputs poison it as well as a false state.
    match[0].tap.any_filter = [&](const Address& to, Bytes datagram) {
      auto recap = read_as<native::Recap>(datagram);
      if (recap) {
        recap->changes = {};
        ByteVector buffer(datagram.size());
        match[1].tap.inject(match[0].address,
                            native::encode(match[0].tap.conn_ids.at(to), *recap, buffer));
      }
      return !recap;
    };
  }
  match.run(5s);
  match[0].tap.any_filter = nullptr;
  match[0].tap.filter = nullptr;
  CHECK(match[1].first(EventKind::desync_detected).frame <=
        match[1].first(EventKind::snapshot_loaded).frame + 60);
}

TEST_CASE("a match runs at full speed under 200 junk datagrams a poll, and bounds 10,000") {
  Match match;
  match.run(1s);
  const ByteVector junk = from_hex("f55202000100000002000000ffffffffffffffff");
  int flood = 200;
  match[0].after_tick = [&](Machine& machine) {
    for (int index = 0; index < flood; ++index) {
      machine.tap.inject(match[1].address, junk);
    }
  };
  check_full_speed(match, {0, 1});
  CHECK(match[0].session->stats().saturated_polls == 0);
  match.run(17ms);

  flood = 10'000;
  const SessionStats before = match[0].session->stats();
  match.run(200ms);
  const SessionStats after = match[0].session->stats();
  const std::uint64_t polls = after.saturated_polls;
  CHECK(polls >= 10);
  CHECK(after.rejected[RejectReason::bad_length] - before.rejected[RejectReason::bad_length] <=
        256 * (polls + 1));
  CHECK(after.rejected[RejectReason::over_budget] >= (10'000 - 256) * polls);
  match.check_agreement();
}

TEST_CASE("a lasting low claim gets its victim dropped, and the rest still agree") {
  Match match(in_v2(continuing(3, quick_link)));
  match.run(1s);
  lie_about_slot_1(match, [](std::uint64_t victim, codec::Status& status) {
    status = victim == 0 ? codec::Status{} : status;
  });
  match.run(17s);
  match[2].tap.filter = nullptr;
  CHECK(match[0].first(EventKind::waiting_for_peer).player == 2);
  CHECK(match[0].session->end_reason() == EndReason::removed);
  CHECK(match[1].first(EventKind::disconnected).player == 0);
  check_full_speed(match, {1, 2});
  match.check_agreement();
}

TEST_CASE("a false claim that a player has gone ends a match that halts, but splits nobody") {
  Match match(in_v2(mesh_setup(3, quick_link)));
  match.run(1s);
  lie_about_slot_1(match, [](std::uint64_t victim, codec::Status& status) {
    status.disconnected = victim == 0;
  });
  REQUIRE(match.run_until_ended(3s));
  match[2].tap.filter = nullptr;
  CHECK(match[0].first(EventKind::disconnected).player == 1);
  match.check_agreement();
}

TEST_CASE("a coordinator that leaves and comes back cannot undo a join under confirmed frames") {
  MatchSetup setup = in_v2(continuing(3, quick_link));
  setup.config.hot_join = HotJoinMode::on;
  Match match(setup);
  match[0].players[2] = match[1].players[2] = Player::reserved(match[2].address);
  match[2].mode = Machine::Mode::frozen;
  match.set_link(1, 2, {.delay = 60ms});  // The joiner asks whoever answers first.
  match.run(1s);

  // Machine 0 keeps the outcome from machine 1, and then tells it that machine 0 itself has gone.
  match[0].tap.filter = [&](const Address& to, const codec::Message& message, Bytes) {
    if (to != match[1].address || match[0].count(EventKind::player_joined) == 0) {
      return to != match[1].address || !is<codec::JoinCommitted>(message);
    }
    if (const auto* input = std::get_if<codec::Input>(&message.body)) {
      codec::ListBuffer<codec::Status> table;
      table.push_back({.disconnected = true, .last_frame = input->statuses[0].last_frame});
      table.push_back(input->statuses[1]);
      table.push_back({.disconnected = true});
      codec::Input lie = *input;
      lie.statuses = table.list();
      match[1].tap.inject(match[0].address, encoded({message.conn_id, lie}));
    }
    return false;
  };
  match[2].rejoin();
  REQUIRE(match.run_until([&] { return match[1].count(EventKind::disconnected) > 0; }));
  const Frame first = match[0].first(EventKind::player_joined).frame;

  match[0].crash();
  match.run(2s);
  match[0].rejoin();
  match.run(500ms);
  match.forge(0, 1, codec::JoinAborted{{2, first}});
  match.run(1s);
  CHECK(match[1].session->end_reason() == EndReason::no_agreement);
  match.inputs_follow_script = false;
  match.check_machine(match[1]);
}

}  // namespace
}  // namespace rollback::test
