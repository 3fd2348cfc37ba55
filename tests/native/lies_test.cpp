// One machine lies. It is an honest session whose datagrams are rewritten on their way out.

#include <limits>

#include "tests/native/native_match.hpp"

namespace rollback::test {
namespace {

constexpr std::size_t liar = 2;
constexpr Frame highest_frame = std::numeric_limits<Frame>::max();

// Every timeout runs out several times over in `long_enough`.
constexpr Duration long_enough = 15s;

MatchSetup impatient(std::size_t machines, std::uint64_t seed) {
  MatchSetup setup = native_setup(machines, {.delay = 20ms, .jitter = 5ms, .loss = 0.02}, seed);
  setup.config.disconnect_timeout = 2s;
  setup.config.stall_timeout = 4s;
  return setup;
}

// Nobody is dropped, not even the liar, whose session in truth plays along.
void check_harmless(Match& match) {
  match.run(long_enough);
  check_play_on(match, all_but(match, {}));
}

TEST_CASE("one machine's word that another is unheard, doubted, out or gone removes nobody") {
  using wire::Cause;
  using wire::Standing;
  for (const wire::Seat claim : {wire::Seat{}, wire::Seat{.cause = Cause::left},
                                 wire::Seat{0, Standing::out, Cause::silent, 0},
                                 wire::Seat{0, Standing::out, Cause::stalled, highest_frame},
                                 wire::Seat{0, Standing::out, Cause::left, 50},
                                 wire::Seat{0, Standing::out, Cause::join_failed, 50},
                                 wire::Seat{0, Standing::closed, Cause::failed, 50},
                                 wire::Seat{1, Standing::closed, Cause::kicked, 50}}) {
    for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
      INFO("cause " << static_cast<int>(claim.cause) << ", seed " << seed);
      MatchSetup setup = impatient(3 + (seed % 2), seed);
      setup.config.on_disconnect = seed < 2 ? OnDisconnect::halt : OnDisconnect::continue_without;
      Match match(setup);
      int lies = 0;
      rewrite(match, liar, [&](std::size_t, wire::Status& status) {
        status.unheard = status.doubted = status.wanted = 1U << 1U;
        status.seats.items[1] = claim;
        ++lies;
        return true;
      });
      check_harmless(match);
      CHECK(lies > 0);
      match[liar].crash();
    }
  }
}

TEST_CASE("a Bye to only one machine removes no honest one") {
  for (const wire::Bye bye : {wire::Bye{}, wire::Bye{true, wire::Cause::silent, false},
                              wire::Bye{true, wire::Cause::stalled, true},
                              wire::Bye{true, wire::Cause::join_failed, false}}) {
    for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
      INFO("cause " << static_cast<int>(bye.cause) << ", seed " << seed);
      Match match(impatient(3 + (seed % 2), seed));
      match.run(1s);
      const std::uint32_t conn_id = match[liar].tap.conn_ids.at(match[0].address);
      match[0].tap.inject(match[liar].address, native_datagram(conn_id, bye));
      if (seed >= 2) {
        rewrite(match, liar, [](std::size_t to, auto&) { return to != 0; });
      }
      match.run(long_enough);
      check_play_on(match, all_but(match, {liar}));
    }
  }
}

TEST_CASE("rows that are held back from one machine reach it through the others") {
  for (std::uint64_t seed = 0; seed < seeds(8); ++seed) {
    INFO("seed " << seed);
    Match match(impatient(3 + (seed % 2), seed));
    match.run(1s);
    // It sends either no Data, or Data without rows, so that the link looks healthy.
    rewrite(match, liar, [&](std::size_t to, wire::Data& data) {
      data.rows = to == 0 ? wire::Rows{.first = data.rows.first} : data.rows;
      return to != 0 || seed % 4 < 2;
    });
    check_harmless(match);
    CHECK(match[0].peer(liar).relayed_inputs);
    match[liar].crash();
  }
}

TEST_CASE("a machine that holds its rows back from all is the one that is dropped") {
  for (std::uint64_t seed = 0; seed < seeds(6); ++seed) {
    INFO("seed " << seed);
    Match match(impatient(3 + (seed % 2), seed));
    // Or its own session would give up first, since nobody acknowledges its rows.
    match[liar].config.stall_timeout = Duration::max();
    match.run(1s);
    // It starves machine 0 first, and blames it for the stall.
    const Duration began = match.now();
    rewrite(
        match, liar,
        [&](std::size_t to, wire::Data& data) {
          if (to == 0 || match.now() - began > 60ms * seed) {
            data.rows = {.first = data.rows.first};
          }
          return true;
        },
        [](std::size_t, wire::Status& status) {
          status.doubted = 1;
          status.seats.items[0] = {0, wire::Standing::out, wire::Cause::stalled, 50};
          return true;
        });
    match.run(long_enough);
    CHECK(match[0].first(EventKind::disconnected).reason == EndReason::stalled);
    check_play_on(match, all_but(match, {liar}));
  }
}

TEST_CASE("a false acknowledgement costs no honest machine its place") {
  for (const int shift : {-100, 3, 100}) {
    for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
      INFO("shift " << shift << ", seed " << seed);
      Match match(impatient(3 + (seed % 2), seed));
      match.run(1s);
      rewrite(match, liar, [&](std::size_t to, wire::Data& data) {
        const int told = data.ack + (to == 0 || seed < 2 ? shift : -shift);
        data.ack = std::clamp(told, wire::Data::lowest_ack, wire::Data::highest_ack);
        return true;
      });
      match.run(long_enough);
      match[liar].crash();
      match.run(3s);
      check_play_on(match, all_but(match, {liar}));
    }
  }
}

TEST_CASE("a lie about what it holds of a lost machine costs no honest machine its place") {
  // What machine 0 is told, and what the others are, as a shift from the truth.
  for (const auto& shifts : std::vector<std::pair<Frame, Frame>>{
           {5, 5}, {-5, -5}, {5, -5}, {0, 5}, {-5, 0}, {-1000, 2'000'000'000}}) {
    for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
      INFO("shifts " << shifts.first << " and " << shifts.second << ", seed " << seed);
      Match match(impatient(4 + (seed % 2), seed));
      match.run(1s);
      rewrite(match, liar, [&](std::size_t to, wire::Status& status) {
        wire::Seat& seat = status.seats.items[3];
        seat.holds = std::max(no_frame, seat.holds + (to == 0 ? shifts.first : shifts.second));
        // Or it does not even pretend that it could be persuaded.
        if (seed >= 2 && seat.standing == wire::Standing::out) {
          seat.standing = wire::Standing::closed;
        }
        return true;
      });
      match[3].crash();
      match.run(long_enough);
      CHECK(has_lost(match[0], 3));
      check_play_on(match, all_but(match, {liar, 3}));
    }
  }
}

TEST_CASE("made-up rows far ahead of the match cost no honest machine its place") {
  Match match(impatient(4, 1));
  match.run(1s);
  match[3].crash();
  match.run(1s);
  const std::uint32_t conn_id = match[liar].tap.conn_ids.at(match[0].address);
  const Frame held = match[0].peer(3).newest_input;
  for (Frame first = held + 1; first < held + 220; first += 10) {
    const wire::Pass pass{.machine = 3, .rows = {.first = first, .count = 10}};
    match[0].tap.inject(match[liar].address, native_datagram(conn_id, pass));
  }
  match.inputs_follow_script = false;
  match.run(long_enough);
  CHECK(match[0].peer(3).newest_input > held);
  check_play_on(match, {0, 1});
}

TEST_CASE("a machine that never consents to a removal is removed as well") {
  for (std::uint64_t seed = 0; seed < seeds(8); ++seed) {
    INFO("seed " << seed);
    Match match(impatient(4 + (seed % 2), seed));
    match.run(1s);
    rewrite(match, liar, [&](std::size_t, wire::Status& status) {
      status.doubted = 0;
      status.seats.items[3] = {};
      return seed % 4 < 2;
    });
    match[3].crash();
    match.run(long_enough);
    CHECK(has_lost(match[0], 3));
    CHECK(has_lost(match[0], liar));
    check_play_on(match, all_but(match, {liar, 3}));
  }
}

TEST_CASE("rows that a relay alters are found at the next checksum") {
  for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
    INFO("seed " << seed);
    Match match(impatient(3, seed));
    match.run(1200ms);
    ByteVector altered;
    // A datagram that has changes ends with a byte of input.
    const auto alter = [&](Bytes& bytes) {
      altered.assign(bytes.begin(), bytes.end());
      altered.back() ^= std::byte{1};
      bytes = altered;
    };
    rewrite(
        match, liar,
        [&](std::size_t, wire::Via& via) {
          if (wire::SentData sent; wire::is_data(via.datagram) &&
                                   !wire::decode(via.datagram, sent) &&
                                   !sent.data.rows.changes.empty()) {
            alter(via.datagram);
          }
          return true;
        },
        [&](std::size_t, wire::Pass& pass) {
          if (!pass.rows.changes.empty()) {
            alter(pass.rows.changes);
          }
          return true;
        });
    match.set_link(1, 0, cut_link);
    match.run(long_enough);
    CHECK(match[0].first(EventKind::desync_detected).frame == 120);
    CHECK(match[1].first(EventKind::desync_detected).frame == 120);
    check_together(match, {0, 1});
    match[liar].crash();
  }
}

TEST_CASE("nobody can speak for a machine that is heard directly") {
  Match match(impatient(3, 1));
  match.run(1s);
  const auto id_of = [&](std::size_t from) {
    return match[from].tap.conn_ids.at(match[0].address);
  };
  const ByteVector kick = native_datagram(id_of(1), wire::Bye{true, wire::Cause::kicked, false});
  const ByteVector change{std::byte{0}, std::byte{0x55}};
  match[0].after_tick = [&](Machine& victim) {
    const wire::Rows rows{.first = victim.peer(1).newest_input + 1, .count = 1, .changes = change};
    victim.tap.inject(match[liar].address, native_datagram(id_of(liar), wire::Via{1, 0, 6, kick}));
    victim.tap.inject(match[liar].address, native_datagram(id_of(liar), wire::Pass{1, 0, rows}));
  };
  check_harmless(match);
}

// Machine 0 sends machine 3 every Welcome as `edit` leaves it.
template <class Edit>
void join_through_a_liar(Match& match, Edit edit) {
  keep_slot_for(match, 3);
  match.run(1s);
  rewrite(match, 0, [edit](std::size_t, wire::Welcome& welcome) {
    edit(welcome);
    return true;
  });
  join_and_play(match, 3);
}

TEST_CASE("a Welcome that does not fit is refused, and the joiner asks another machine") {
  const std::vector<void (*)(wire::Welcome&)> edits{
      [](wire::Welcome& welcome) { welcome.first = highest_frame; },
      [](wire::Welcome& welcome) { welcome.first = 1; },
      [](wire::Welcome& welcome) { welcome.last_repair = welcome.first; },
      [](wire::Welcome& welcome) { welcome.members.count = 3; },
      [](wire::Welcome& welcome) { welcome.members.count = 16; },
      [](wire::Welcome& welcome) { welcome.members.items[0].present = false; },
      [](wire::Welcome& welcome) { welcome.members.items[3].present = false; },
      [](wire::Welcome& welcome) { ++welcome.members.items[3].nonce; }};
  for (std::size_t index = 0; index < edits.size(); ++index) {
    INFO("edit " << index);
    Match match(native_setup(4, {.delay = 20ms}));
    join_through_a_liar(match, edits[index]);
    CHECK(match[3].session->stats().rejected[RejectReason::bad_snapshot] > 0);
    CHECK(match[1].count(EventKind::player_joined) == 1);
    check_play_on(match, {0, 1, 2, 3});
  }
}

TEST_CASE("false inputs for a joiner to catch up on are shown by its next checksum") {
  Match match(native_setup(4, {.delay = 20ms}));
  keep_slot_for(match, 3);
  match.run(1s);
  rewrite(match, 0, [](std::size_t, wire::Recap& recap) {
    recap.changes = {};
    return true;
  });
  join_and_play(match, 3);
  CHECK(match[3].peer(1).checksum_mismatches > 0);
  CHECK(match[1].first(EventKind::desync_detected).player == 3);
  CHECK(match[1].peer(2).checksum_mismatches == 0);
  check_together(match, {1, 2, 3});
}

TEST_CASE("a Welcome that lies about the members costs no member its place") {
  const std::vector<void (*)(wire::Welcome&)> edits{
      [](wire::Welcome& welcome) { welcome.members.items[1].present = false; },
      [](wire::Welcome& welcome) { welcome.members.items[1].life = 0xFFFF; },
      [](wire::Welcome& welcome) { welcome.members.items[3].life = 7; },
      [](wire::Welcome& welcome) { ++welcome.members.items[1].nonce; }};
  for (std::size_t index = 0; index < edits.size(); ++index) {
    INFO("edit " << index);
    Match match(impatient(4, 1));
    join_through_a_liar(match, edits[index]);
    match.run(long_enough);
    check_full_speed(match, {1, 2});
    check_together(match, {1, 2});
    CHECK(match[1].peer(2).checksum_mismatches == 0);
  }
}

// The liar tells the machines in the mask `told` that it has admitted machine 3, which is off.
void admit_nobody(Match& match, unsigned told) {
  constexpr Frame frame = 100;
  keep_slot_for(match, 3);
  // Without changes, rows can be cut short anywhere.
  match.script = [](int, Frame, std::span<std::byte>) {};
  rewrite(match, liar, [told](std::size_t to, wire::Data& data) {
    wire::Rows& rows = data.rows;
    const auto write = [&](Frame row, const wire::Note& note) {
      if (rows.first <= row && rows.first + rows.count > row) {
        rows.count = static_cast<std::uint8_t>(row + 1 - rows.first);
        rows.note = note;
      }
    };
    if (((told >> to) & 1U) != 0) {
      write(frame, {.machine = 3, .nonce = 1, .since = 50});
    }
    write(frame - 50, {.kind = wire::Note::Kind::keep});
    return true;
  });
  match.run(40s);
}

TEST_CASE("an admission that nobody asked for pauses the match, and is called off") {
  Match match(native_setup(4, wifi_link));
  admit_nobody(match, 0b11);
  CHECK(match[0].count(EventKind::join_aborted) == 1);
  check_play_on(match, {0, 1});
}

TEST_CASE("an admission that only one machine is told of gets that machine dropped") {
  Match match(native_setup(4, wifi_link));
  admit_nobody(match, 0b01);
  CHECK(match[1].first(EventKind::disconnected).player == 0);
  CHECK(match[0].session->end_reason() == EndReason::removed);
  match.check_agreement();
}

TEST_CASE("a false kick, or a false leave during a hitch, removes a machine but splits nobody") {
  for (const wire::Cause cause : {wire::Cause::kicked, wire::Cause::left}) {
    Match match(impatient(4, 1));
    rewrite(match, liar, [&](std::size_t, wire::Status& status) {
      if (match.now() > 1s) {
        status.seats.items[1].standing = wire::Standing::out;
        status.seats.items[1].cause = cause;
      }
      return true;
    });
    match.run(1s);
    match[1].mode = Machine::Mode::frozen;
    match.run(500ms);
    match[1].mode = Machine::Mode::ticking;
    match.run(long_enough);
    CHECK(has_lost(match[0], 1));
    check_play_on(match, {0, 3});
  }
}

}  // namespace
}  // namespace rollback::test
