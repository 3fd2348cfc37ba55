#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "sockets/lan/beacon.hpp"
#include "tests/docs/page.hpp"
#include "tests/sockets/lan/virtual_lan.hpp"

namespace rollback::test {
namespace {

// As a sender that ignores every rule can make them.
ByteVector signed_beacon(std::size_t signer, const detail::lan::Beacon& beacon) {
  std::array<std::byte, 32> seed{static_cast<std::byte>(signer),
                                 static_cast<std::byte>(signer / 256)};
  detail::lan::BeaconBuffer buffer{};
  const Bytes bytes = detail::lan::BeaconWriter(seed).write(beacon, buffer);
  return {bytes.begin(), bytes.end()};
}

constexpr detail::lan::Beacon plain_beacon{
    .revision = 1, .port = 7000, .players = 1, .max_players = 2, .game = "duel"};

struct Listening {
  void run(Duration time) {
    lan.run(time, [&] {
      must(announcer->announce(beacon));
      browser.poll();
    });
  }
  void hear(const Address& from, const ByteVector& bytes) {
    lan.ear.inbox.emplace_back(from, bytes);
  }
  [[nodiscard]] const LanRoom& only_room() const {
    REQUIRE(browser.rooms().size() == 1);
    return browser.rooms()[0];
  }

  VirtualLan lan;
  VirtualLan::Socket& mouth = lan.add_socket(50000);
  std::optional<LanAnnouncer> announcer = must(LanAnnouncer::create(lan.config(mouth)));
  LanBeacon beacon{.name = "Ada", .version = "1.2", .players = 1, .max_players = 8, .port = 7100};
  LanBrowser browser = must(LanBrowser::create(lan.config(lan.ear)));
};

TEST_CASE("a browser lists a room, follows its changes, and drops it when it is silent") {
  Listening world;
  world.run(10s);
  CHECK(world.mouth.sent == 20);
  const std::uint64_t id = world.only_room().id;
  CHECK(world.only_room().address.to_string() == "10.0.0.2:7100");
  CHECK(world.only_room().game == "duel");
  CHECK(world.only_room().version == "1.2");
  CHECK(world.only_room().name == "Ada");
  CHECK(world.only_room().max_players == 8);

  world.beacon.players = 5;
  world.run(20ms);
  CHECK(world.only_room().players == 5);
  world.mouth.cut = true;
  world.run(2980ms);
  CHECK(world.only_room().id == id);
  world.run(20ms);
  CHECK(world.browser.rooms().empty());
  CHECK(world.lan.ear.sent == 0);
}

TEST_CASE("a room that is withdrawn goes at once, stays away for a late beacon, and can return") {
  Listening world;
  world.run(20ms);
  const ByteVector late = world.mouth.last_sent;
  world.announcer->withdraw();
  const ByteVector farewell = world.mouth.last_sent;
  world.hear(world.mouth.address, late);
  world.browser.poll();
  CHECK(world.browser.rooms().empty());

  world.run(120ms);
  world.hear(world.mouth.address, farewell);
  world.browser.poll();
  CHECK(world.only_room().name == "Ada");
  world.announcer.reset();
  world.browser.poll();
  CHECK(world.browser.rooms().empty());
}

TEST_CASE("an announcer that changes in every frame sends ten beacons a second") {
  Listening world;
  for (std::size_t frame = 0; frame < 50; ++frame) {
    world.beacon.players = frame % 7;
    world.run(20ms);
  }
  CHECK(world.mouth.sent == 10);
}

TEST_CASE("a room heard at two addresses is listed once, and moves only when the first is silent") {
  Listening world;
  const Address second = must(Address::parse("[fe80::2%3]:50000"));
  const auto run_with_echo = [&](int halves) {
    for (int half = 0; half < halves; ++half) {
      world.run(500ms);
      world.hear(second, world.mouth.last_sent);
    }
  };
  run_with_echo(10);
  CHECK(world.only_room().address.to_string() == "10.0.0.2:7100");
  world.mouth.cut = true;
  run_with_echo(5);
  CHECK(world.only_room().address.to_string() == "[fe80::2%3]:7100");
}

TEST_CASE("a browser lists its own game, or every game") {
  Listening world;
  LanBrowser all = must(LanBrowser::create(world.lan.config(world.lan.add_socket(29282), "")));
  LanAnnouncer other =
      must(LanAnnouncer::create(world.lan.config(world.lan.add_socket(), "duel2")));
  must(other.announce({.port = 1}));
  world.run(20ms);
  all.poll();
  CHECK(world.only_room().game == "duel");
  CHECK(all.rooms().size() == 2);
}

TEST_CASE("no altered beacon changes, moves or withdraws a listed room") {
  Listening world;
  world.run(20ms);
  const ByteVector genuine = world.mouth.last_sent;
  for (std::size_t index = 0; index < genuine.size(); ++index) {
    for (const bool newer : {false, true}) {
      ByteVector altered = genuine;
      altered[index] ^= std::byte{1};
      altered[14] |= static_cast<std::byte>(newer ? 2 : 0);  // In the revision.
      world.hear(lan_address(99), altered);
      world.hear(world.mouth.address, altered);
      world.run(20ms);
      const LanRoom& room = world.only_room();
      REQUIRE((room.name == "Ada" && room.version == "1.2" && room.players == 1 &&
               room.max_players == 8 && room.address == lan_address(2, 7100)));
    }
  }
  CHECK(world.browser.stats().forged > genuine.size());
}

TEST_CASE("a flood of forged rooms fills the list, but pushes no room out") {
  Listening world;
  std::vector<ByteVector> flood;
  flood.reserve(300);
  for (std::size_t signer = 0; signer < 300; ++signer) {
    flood.push_back(signed_beacon(signer, plain_beacon));
  }
  std::size_t senders = 0;
  std::size_t expected = 0;
  SUBCASE("from one machine") {
    std::tie(senders, expected) = std::pair(1U, 17U);
  }
  SUBCASE("from false addresses") {
    std::tie(senders, expected) = std::pair(300U, 256U);
  }
  world.run(20ms);
  const std::uint64_t id = world.only_room().id;
  std::size_t next = 0;
  for (int frame = 0; frame < 250; ++frame) {
    for (int count = 0; count < 200; ++count, next = (next + 1) % flood.size()) {
      world.hear(lan_address(100 + (next % senders), static_cast<std::uint16_t>(next)),
                 flood[next]);
    }
    const std::size_t before = world.browser.rooms().size();
    world.beacon.players = frame < 100 ? 1 : 2;
    world.run(20ms);
    REQUIRE(world.browser.rooms()[0].id == id);
    REQUIRE(world.browser.rooms().size() <= before + 16);
  }
  CHECK(world.browser.rooms().size() == expected);
  CHECK(world.browser.rooms()[0].players == 2);
  CHECK(world.browser.stats().over_limit > 0);
  world.run(3s);
  CHECK(world.only_room().id == id);
}

TEST_CASE("a flood of false signatures costs 16 checks a poll, and a changing room stays listed") {
  Listening world;
  world.run(20ms);
  ByteVector forged = signed_beacon(1, plain_beacon);
  forged[60] ^= std::byte{1};
  world.beacon.players = 2;
  for (std::uint64_t poll = 1; poll <= 40; ++poll) {
    for (std::size_t sender = 0; sender < 100; ++sender) {
      world.hear(lan_address(100 + sender), forged);
    }
    world.lan.clock.time += 100ms;
    world.run(20ms);
    REQUIRE(world.browser.stats().forged == 16 * poll);
    REQUIRE(world.only_room().players == 1);
  }
  // One machine cannot use the checks up.
  for (int count = 0; count < 100; ++count) {
    world.hear(lan_address(100), forged);
  }
  world.lan.clock.time += 500ms;
  world.run(20ms);
  CHECK(world.only_room().players == 2);
}

TEST_CASE("a beacon whose text could steer a terminal, or whose numbers are wrong, is dropped") {
  using Beacon = detail::lan::Beacon;
  Listening world;
  std::vector<Beacon> bad;
  const std::string too_long(65, 'x');
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  for (const std::string_view text :
       {"\x1b[2J", "a\nb", "\xC2\x9B", "\xE2\x80\xAE", "\xFF", "\xC3"}) {
    for (const auto field : {&Beacon::game, &Beacon::version, &Beacon::name, &Beacon::invite}) {
      bad.emplace_back(plain_beacon).*field = text;
    }
  }
  bad.emplace_back(plain_beacon).name = too_long;
  bad.emplace_back(plain_beacon).game = "";
  bad.emplace_back(plain_beacon).port = 0;
  bad.emplace_back(plain_beacon).players = 3;
  for (const Beacon& beacon : bad) {
    world.hear(lan_address(9), signed_beacon(1, beacon));
  }
  const ByteVector whole = signed_beacon(1, plain_beacon);
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    world.hear(lan_address(9), {whole.begin(), end});
  }
  world.browser.poll();
  CHECK(world.browser.rooms().empty());
  CHECK(world.browser.stats().malformed == bad.size() + whole.size());
}

TEST_CASE("any name can be announced, and arrives as plain text") {
  Listening world;
  const auto shown = [&](const std::string& name) {
    world.beacon.name = name;
    world.run(100ms);
    const std::string_view heard = world.only_room().name;
    CHECK(std::span(heard.data(), heard.size() + 1).back() == '\0');
    return std::string(heard);
  };
  CHECK(shown("Zo\xC3\xAB <b>%s") == "Zo\xC3\xAB <b>%s");
  CHECK(shown("a\x1b[2J\xFF") == "a?[2J?");
  const std::string nearly_full(63, 'x');
  CHECK(shown(nearly_full + "\xC3\xAB") == nearly_full);
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string name(random() % 100, ' ');
    std::ranges::generate(name, [&] { return static_cast<char>(random()); });
    CHECK(shown(name).size() <= 64);
  }
  CHECK(world.browser.stats().malformed == 0);
}

TEST_CASE("the beacon is as its page says") {
  std::vector<ByteVector> vectors;
  std::string hex;
  for (const std::string& line : page_lines("lan-protocol.md")) {
    if (line == "```") {
      vectors.push_back(bytes_in(hex));
    }
    hex += line;
    if (line == "```text") {
      hex.clear();
    }
  }
  REQUIRE(vectors.size() == 2);
  CHECK(to_hex(vectors[0]) == to_hex(signed_beacon(0, {.revision = 1,
                                                       .port = 7100,
                                                       .players = 1,
                                                       .max_players = 8,
                                                       .game = "duel",
                                                       .version = "1.2",
                                                       .name = "Ada"})));
  Listening world;
  for (const ByteVector& vector : vectors) {
    world.hear(lan_address(9), vector);
    world.browser.poll();
    CHECK(world.only_room().version == (vector == vectors[0] ? "1.2" : "1.3"));
  }
}

TEST_CASE("mistakes in a LAN's settings are named") {
  Listening world;
  LanConfig config = world.lan.config(world.mouth, "");
  CHECK(fails_with(LanAnnouncer::create(config), ErrorCode::invalid_config, "game is not set"));
  config.game = "a\tb";
  CHECK(fails_with(LanBrowser::create(config), ErrorCode::invalid_config, "control characters"));
  config.game = "duel";
  config.beacon_port = 0;
  CHECK(fails_with(LanHost::create(config), ErrorCode::invalid_config, "beacon_port"));
  const auto refuses = [&](const LanBeacon& beacon, std::string_view words) {
    return fails_with(world.announcer->announce(beacon), ErrorCode::invalid_argument, words);
  };
  const std::string text(256, 'x');
  CHECK(refuses({}, "LanBeacon::port"));
  CHECK(refuses({.players = 3, .port = 1}, "LanBeacon::players"));
  CHECK(refuses({.max_players = 256, .port = 1}, "LanBeacon::max_players"));
  CHECK(refuses({.version = text, .port = 1}, "up to 64"));
  CHECK(refuses({.port = 1, .invite = text}, "up to 255"));
  CHECK(world.mouth.sent == 0);
}

}  // namespace
}  // namespace rollback::test
