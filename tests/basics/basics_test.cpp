#include <cstdint>
#include <limits>
#include <set>
#include <unordered_set>

#include <doctest/doctest.h>

#include <rollback/p2p_session.hpp>
#include <rollback/plain_game.hpp>
#include <rollback/session.hpp>

#include "src/basics/random.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/results.hpp"

namespace rollback::test {
struct Padded {
  std::uint8_t small;
  std::uint32_t large;
};
struct PaddedOnPurpose : Padded {};
}  // namespace rollback::test

template <>
inline constexpr bool rollback::allow_padding<rollback::test::PaddedOnPurpose> = true;

namespace rollback::test {
namespace {

struct WithFloats {
  float x;
  std::array<float, 3> y;
};
struct PaddedWithFloats {
  char small;
  double large;
};
static_assert(PlainData<std::uint16_t> && PlainData<WithFloats> && PlainData<PaddedOnPurpose>);
static_assert(!PlainData<Padded> && !PlainData<PaddedWithFloats>);
static_assert(!PlainData<std::string> && !PlainData<int*>);

TEST_CASE("addresses print as they are parsed") {
  for (const char* text : {"127.0.0.1:7000", "0.0.0.0:0", "[::1]:65535", "[fe80::1%3]:1",
                           "[2001:db8::8:800]:80", "id:18446744073709551615"}) {
    CHECK(must(Address::parse(text)).to_string() == text);
  }
  CHECK(must(Address::parse(" [2001:DB8:0::1]:80\r\n")).to_string() == "[2001:db8::1]:80");
}

TEST_CASE("an IPv4-mapped address is the plain one, and different addresses differ") {
  std::unordered_set<Address> addresses{Address(), Address::from_id(0), Address::from_id(1)};
  for (const char* text :
       {"10.0.0.1:1", "[::ffff:10.0.0.1]:1", "10.0.0.1:2", "[::]:0", "0.0.0.0:0"}) {
    addresses.insert(must(Address::parse(text)));
  }
  CHECK(addresses.size() == 7);
}

TEST_CASE("a bad address is refused with the cause") {
  const auto refused = [](std::string_view text, std::string_view words) {
    return fails_with(Address::parse(text), ErrorCode::invalid_address, words);
  };
  CHECK(refused("", "needs a port"));
  CHECK(refused("127.0.0.1", "needs a port"));
  CHECK(refused("[::1]", "needs a port"));
  CHECK(refused("::1:7000", "brackets"));
  CHECK(refused("127.0.0.1:", "0 to 65535"));
  CHECK(refused("127.0.0.1:65536", "0 to 65535"));
  CHECK(refused("127.0.0.1:-1", "0 to 65535"));
  CHECK(refused("127.0.0.256:1", "four numbers"));
  CHECK(refused("localhost:7000", "resolve"));
  CHECK(refused("[::g]:1", "not an IPv6"));
  CHECK(refused("udp://127.0.0.1:7000", "it is a URL"));
  CHECK(refused("[fe80::1%eth0]:1", "interface number"));
  CHECK(refused("id:x", "decimal"));
  CHECK(refused(std::string_view("1.2.3.4\0x:1", 11), "four numbers"));
  CHECK(refused(std::string(10000, '1').append(":1"), "four numbers"));
}

TEST_CASE("any IPv6 address survives printing and parsing") {
  detail::Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::array<std::uint8_t, 16> ip{};
    for (std::uint8_t& byte : ip) {
      byte = random.chance(0.7) ? 0 : static_cast<std::uint8_t>(random.next());
    }
    const Address address = Address::from_ipv6(ip, static_cast<std::uint16_t>(random.next()));
    REQUIRE(must(Address::parse(address.to_string())) == address);
  }
}

TEST_CASE("an error joins its parts without allocating, and cuts a long message") {
  const std::string endless(5000, 'x');
  const AllocationCounter allocations;
  const Error error(ErrorCode::invalid_state, "from ", std::numeric_limits<std::int64_t>::min(),
                    " to ", std::numeric_limits<std::uint64_t>::max());
  const Error cut(ErrorCode::invalid_state, endless, 1);
  CHECK(allocations.count() == 0);
  CHECK(error.message() == "from -9223372036854775808 to 18446744073709551615");
  CHECK(cut.message() == endless.substr(0, 495));
  CHECK(*std::to_address(cut.message().end()) == 0);
}

TEST_CASE("the allocation counter sees an allocation") {
  const AllocationCounter allocations;
  const std::string text = to_string(Checksum{});
  CHECK(allocations.count() > 0);
  CHECK(text.size() == 32);
}

TEST_CASE("the default checksum is XXH3-128") {
  CHECK(to_string(checksum_of({})) == "99aa06d3014798d86001c324468d497f");
}

TEST_CASE("a plain game gets each player's input as a struct, after the delay") {
  struct Sums : PlainGame<std::array<std::int32_t, 2>, std::int16_t> {
    void update(std::span<const std::int16_t> inputs, const Step& /*step*/) override {
      state[0] += inputs[0];
      state[1] += inputs[1];
    }
  } game;
  P2PSession session = must(P2PSession::create_local(Sums::config(), 2));
  must(session.set_input(0, bytes_of(std::int16_t{3})));
  must(session.set_input(1, bytes_of(std::int16_t{-500})));
  for (int tick = 0; tick < 102; ++tick) {
    must(session.tick(game));
  }
  CHECK(game.state == std::array<std::int32_t, 2>{300, -50000});
}

TEST_CASE("the bytes of a view are what it shows, not its pointer and length") {
  const std::string text(40, 'x');
  const std::array<std::uint16_t, 3> numbers{1, 2, 3};
  for (const Bytes bytes :
       {bytes_of(text), bytes_of(std::string_view(text)), bytes_of(text.c_str()),
        bytes_of(std::span(text)), bytes_of(bytes_of(text))}) {
    CHECK(static_cast<const void*>(bytes.data()) == static_cast<const void*>(text.data()));
    CHECK(bytes.size() == 40);
  }
  CHECK(bytes_of(std::span(numbers)).size() == 6);
  CHECK(bytes_of(numbers).size() == 6);
  static_assert(!PlainData<std::u8string_view> && !PlainData<Bytes>);
}

// Each enumerator up to `last` has a name of its own.
template <class Enum>
void check_names(Enum last, std::string_view last_name) {
  std::set<std::string_view> names{"unknown"};
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    CHECK(names.insert(to_string(static_cast<Enum>(value))).second);
  }
  CHECK(to_string(last) == last_name);
}

TEST_CASE("enumerators have names for logs") {
  check_names(ErrorCode::game_failed, "game_failed");
  check_names(EventKind::loaded, "loaded");
  check_names(EndReason::join_failed, "join_failed");
  check_names(MismatchField::memory_portable, "memory_portable");
  check_names(StateFault::unvouched, "unvouched");
  check_names(Activity::seeking, "seeking");
  check_names(RejectReason::bad_snapshot, "bad_snapshot");
  check_names(TickStatus::ended, "ended");
}

TEST_CASE("an event's sentence has no address, checksum or hash, and its log line has them") {
  const Checksum checksum = checksum_of({});
  const std::string hash = to_string(checksum);
  ContentId id{.size = hash.size()};
  hash.copy(id.bytes.data(), hash.size());
  Event event{.peer = must(Address::parse("127.0.0.1:7777")),
              .frame = 60,
              .mismatch = {.local = 123456789012, .remote = 987654321098},
              .local_checksum = checksum,
              .remote_content_id = id};
  for (int kind = 0; kind <= static_cast<int>(EventKind::loaded); ++kind) {
    for (const MismatchField field : {MismatchField::content_id, MismatchField::config_digest,
                                      MismatchField::neutral_input, MismatchField::player_list}) {
      event.kind = static_cast<EventKind>(kind);
      event.mismatch.field = field;
      INFO(event.to_string() << " / " << event.to_log_string());
      CHECK(event.to_log_string().starts_with(to_string(event.kind)));
      for (const std::string& raw : {hash, std::string("127.0.0.1"), std::string("123456789012")}) {
        CHECK(event.to_string().find(raw) == std::string::npos);
        CHECK(event.to_log_string().find(raw) != std::string::npos);
      }
    }
  }
}

}  // namespace
}  // namespace rollback::test
