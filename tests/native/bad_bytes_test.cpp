// Datagrams that a session must count and drop.

#include <limits>

#include "tests/native/native_match.hpp"

namespace rollback::test {
namespace {

struct BadDatagram {
  RejectReason reason;
  ByteVector bytes;
};

// From machine 2 to machine 0 of three, which has the rows of machine 2 before `next`.
std::vector<BadDatagram> bad_datagrams(std::uint32_t id, Frame next) {
  using enum RejectReason;
  const auto of = [&](const auto& message) { return native_datagram(id, message); };
  const auto with = [](ByteVector bytes, std::size_t index, unsigned value) {
    bytes.resize(std::max(bytes.size(), index + 1));
    bytes[index] = static_cast<std::byte>(value);
    return bytes;
  };
  const auto rows = [&](std::string_view changes) {
    const ByteVector bytes = from_hex(changes);
    return of(wire::Data{.rows = {.first = next, .count = 2, .changes = bytes}, .ack = -9});
  };
  const auto report = [&](Frame frame) {
    wire::Extras extras{.report_count = 1};
    extras.reports[0].frame = frame;
    return of(wire::Data{.rows = {.first = next, .count = 1}, .ack = -9, .extras = extras});
  };
  const wire::Status status{.number = 1000, .doubted = 2, .seats = {.count = 3}};
  wire::Status early = status;
  early.ack = 1000;
  const ByteVector bye = of(wire::Bye());
  const ByteVector too_long(1300);
  return {
      {truncated, from_hex("0102")},
      {truncated, from_hex("e1")},
      {truncated, with(of(wire::Data{.rows = {.first = next}}), 0, 0x40)},
      {unknown_flags, with(report(60), 7, 0x80)},
      {unknown_tag, with(bye, 0, 0xEF)},
      {trailing_bytes, with(bye, bye.size(), 0)},
      {bad_value, with(bye, 5, 2)},
      {bad_value, with(bye, 6, 7)},
      {bad_length, with(of(status), 31, 17)},
      {wrong_connection, native_datagram(id + 1, wire::Bye())},
      {wrong_connection, native_datagram(id + 1, wire::Data{.rows = {.first = next, .count = 1}})},
      {unknown_token, of(wire::Hello())},
      {payload_truncated, rows("0155")},
      {payload_truncated, rows("fc01")},
      {payload_too_large, rows("2055")},
      {payload_partial_row, rows("0d5555")},
      {bad_frame, of(wire::Data{.rows = {.first = next + 300, .count = 1}, .ack = -64})},
      {bad_frame, of(wire::Data{.rows = {.first = next, .count = 1}, .ack = 63})},
      {bad_frame, report(61)},
      {bad_frame, report(std::numeric_limits<Frame>::max() / 60 * 60)},
      {bad_value, report(-60)},
      {bad_value, of(wire::Data{.rows = {next, 0, wire::Note{.machine = 1}}, .ack = -9})},
      {bad_value, of(wire::Data{.rows = {next, 1, wire::Note{.machine = 3}}, .ack = -9})},
      {bad_statuses, of(wire::Status{.number = 1000, .seats = {.count = 2}})},
      {bad_value, of(early)},
      {bad_value, of(wire::Pass{.machine = 0})},
      {bad_value, of(wire::Pass{.machine = 2})},
      {bad_value, of(wire::Pass{.machine = 255})},
      {bad_value, of(wire::Via{0, 1, 0, bye})},
      {bad_value, of(wire::Via{200, 1, 0, bye})},
      {bad_value, of(wire::Via{2, 200, 0, bye})},
      {bad_value, of(wire::Via{1, 2, 0, bye})},
      {bad_value, of(wire::Via{2, 1, 1, bye})},
      {bad_value, of(wire::Via{2, 1, 0, too_long})},
      {unexpected_message, encoded({id, codec::KeepAlive()})},
  };
}

TEST_CASE("bad native datagrams are counted under their reasons, and change nothing") {
  const auto play = [](bool attacked) {
    Match match(native_setup(3, wifi_link));
    ByteVector sent;
    match[0].tap.any_filter = [&](const Address&, Bytes datagram) {
      sent.insert(sent.end(), datagram.begin(), datagram.end());
      return true;
    };
    match.run(1s);
    const std::uint32_t id = match[2].tap.conn_ids.at(match[0].address);
    for (std::size_t index = 0; index < bad_datagrams(id, 0).size(); ++index) {
      const BadDatagram bad = bad_datagrams(id, match[0].peer(2).newest_input + 1)[index];
      INFO("datagram " << index << ", " << to_string(bad.reason));
      const RejectCounts before = match[0].session->stats().rejected;
      if (attacked) {
        match[0].tap.inject(match[2].address, bad.bytes);
      }
      match.run(50ms);
      const RejectCounts after = match[0].session->stats().rejected;
      CHECK(after[bad.reason] - before[bad.reason] == (attacked ? 1 : 0));
      CHECK(after.total() - before.total() == (attacked ? 1 : 0));
    }
    check_play_on(match, {0, 1, 2});
    match[0].crash();
    return sent;
  };
  const bool sends_the_same = play(true) == play(false);
  CHECK(sends_the_same);
}

TEST_CASE("a native match runs at full speed under 200 random datagrams a poll") {
  Match match(native_setup(3, wifi_link));
  match.run(1s);
  detail::Random random(1);
  std::uint64_t injected = 0;
  match[0].after_tick = [&](Machine& victim) {
    for (int count = 0; count < 200; ++count, ++injected) {
      ByteVector junk(random.below(40));
      std::ranges::generate(junk, [&] { return static_cast<std::byte>(random.next()); });
      victim.tap.inject(match[2].address, junk);
    }
  };
  check_play_on(match, {0, 1, 2});
  CHECK(match[0].session->stats().rejected.total() >= injected - 200);
}

TEST_CASE("Data from 1,024 frames earlier is refused") {
  Match match(native_setup(2, {.delay = 20ms}));
  match.run(1s);
  std::vector<ByteVector> old;
  match[1].tap.any_filter = [&](const Address&, Bytes datagram) {
    if (wire::is_data(datagram)) {
      old.emplace_back(datagram.begin(), datagram.end());
    }
    return true;
  };
  const Frame began = match[0].peer(1).newest_input;
  match.run(1s);
  match[1].tap.any_filter = nullptr;
  // Some of them have the very bits of the frame that is awaited.
  REQUIRE(match.run_until([&] { return match[0].peer(1).newest_input >= began + 1024 + 30; }));
  for (const ByteVector& datagram : old) {
    match[0].tap.inject(match[1].address, datagram);
  }
  check_play_on(match, {0, 1});
  CHECK(old.size() >= 60);
  CHECK(match[0].session->stats().rejected[RejectReason::wrong_connection] == old.size());
}

TEST_CASE("a native match passes frame 65,536, and can be joined there" *
          doctest::skip(!runs_long_tests())) {
  Match match(native_setup(3, wifi_link));
  keep_slot_for(match, 2);
  REQUIRE(match.run_until([&] { return match[0].frames_observed >= 65'500; }, 20min));
  CHECK(match[0].session->stats().rejected[RejectReason::wrong_connection] == 0);
  match.check_agreement();
  join_and_play(match, 2);
  check_play_on(match, {0, 1, 2});
  CHECK(match[2].frames_observed > 65'536);
}

}  // namespace
}  // namespace rollback::test
