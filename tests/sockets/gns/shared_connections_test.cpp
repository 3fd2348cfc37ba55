// A GnsSocket on connections that the game owns.

#include <array>
#include <string>

#include "tests/sockets/gns/rig.hpp"

namespace rollback::test {
namespace {

// A game that reads its own connection, and chats on lane 0.
struct GnsGame {
  void read() {
    for (SteamNetworkingMessage_t* message = nullptr;
         SteamNetworkingSockets()->ReceiveMessagesOnConnection(connection, &message, 1) == 1;) {
      if (socket.take(message)) {
        ++taken;
      } else {
        chat.emplace_back(static_cast<const char*>(message->GetData()), message->GetSize());
        message->Release();
      }
    }
  }

  void say(std::string_view text) const {
    REQUIRE(SteamNetworkingSockets()->SendMessageToConnection(
                connection, text.data(), static_cast<uint32>(text.size()),
                k_nSteamNetworkingSend_ReliableNoNagle, nullptr) == k_EResultOK);
  }

  GnsSocket socket;
  Address address;
  HSteamNetConnection connection = k_HSteamNetConnection_Invalid;
  Texts chat{};
  int taken = 0;
};

void link_games(GnsGame& one, GnsGame& other) {
  REQUIRE(SteamNetworkingSockets()->CreateSocketPair(&one.connection, &other.connection, true,
                                                     nullptr, nullptr));
  constexpr std::array priorities{1, 0};  // Inputs overtake the game's messages.
  for (const auto& [game, peer] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    SteamNetworkingSockets()->ConfigureConnectionLanes(game->connection, 2, priorities.data(),
                                                       nullptr);
    must(game->socket.share(game->connection, peer->address));
  }
}

struct GnsGames : GnsLibrary {
  explicit GnsGames(const GnsConfig& config = {})
      : a{socket(config), Address::from_id(1)}, b{socket(config), Address::from_id(2)} {
    link_games(a, b);
  }

  template <class Condition>
  bool read_until(const Condition& condition) {
    return eventually([&] {
      a.read();
      b.read();
      return condition();
    });
  }

  GnsGame a;
  GnsGame b;
};

TEST_CASE("a shared GNS connection passes the socket check") {
  GnsGames games;
  const auto wait = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    games.a.read();
    games.b.read();
  };
  CHECK_NOTHROW(
      must(check_socket(games.a.socket, games.b.socket, games.b.address, {.wait = wait})));
}

TEST_CASE("the game keeps its messages, callbacks and user data, also through a reconnection") {
  GnsGames games;
  GnsGame& a = games.a;
  GnsGame& b = games.b;
  games.sockets->SetConnectionUserData(b.connection, 42);
  Machine first(games.clock, a.socket, 0, 0, {a.address, b.address});
  Machine second(games.clock, b.socket, 0, 1, {a.address, b.address});
  a.say("good luck");
  play_over_gns(games.clock, first, second, [&] {
    a.read();
    b.read();
    if (first.session->current_frame() < 40 || b.socket.stats().opened > 1) {
      return;
    }
    games.sockets->CloseConnection(a.connection, 1234, "bye\x1b[2J", false);
    REQUIRE(eventually([&] {
      a.socket.poll();
      b.socket.poll();
      return b.socket.status(a.address).state == GnsState::closed;
    }));
    CHECK(a.socket.status(b.address).state == GnsState::closed);
    CHECK(b.socket.status(a.address).end_reason == 1234);
    CHECK(fails_with(b.socket.send_status(a.address), ErrorCode::no_answer, "bye\\x1b[2J"));
    CHECK(GnsLibrary::changes().empty());
    games.sockets->RunCallbacks();
    CHECK(std::ranges::count(GnsLibrary::changes(), b.connection) > 0);
    CHECK(games.sockets->GetConnectionUserData(b.connection) == 42);
    CHECK(games.sockets->CloseConnection(b.connection, 0, nullptr, false));
    link_games(a, b);
  });
  CHECK(b.socket.stats().opened == 2);

  // Neither closing nor destroying the socket closes the game's connection.
  a.socket.close(b.address);
  b.socket = games.socket();
  a.say("well played");
  REQUIRE(games.read_until([&] { return b.chat.size() == 2; }));
  CHECK(b.chat == Texts{"good luck", "well played"});
  CHECK(a.chat.empty());
}

TEST_CASE("inputs overtake a long message of the game's") {
  GnsGames games;
  games.a.say(std::string(400'000, 'x'));
  games.a.socket.send_to(games.b.address, text_bytes("input"));
  CHECK(games.a.socket.transport_stats(games.b.address).queued_bytes > 100'000U);
  REQUIRE(games.read_until([&] { return games.b.taken == 1; }));
  CHECK(games.b.chat.empty());
}

TEST_CASE("sharing says what is wrong with a connection") {
  GnsGames games;
  GnsSocket other_lane = games.socket({.lane = 2});
  const Address spare = Address::from_id(3);
  CHECK(fails_with(other_lane.share(games.a.connection, spare), ErrorCode::invalid_config,
                   "lacks lane 2"));
  CHECK(fails_with(other_lane.share(0, spare), ErrorCode::invalid_argument, "handle"));
  CHECK(fails_with(games.a.socket.share(games.a.connection, {}), ErrorCode::invalid_address,
                   "address"));
  CHECK(fails_with(games.a.socket.share(games.a.connection, spare), ErrorCode::invalid_state,
                   "another address"));
  CHECK(games.a.socket.share(games.a.connection, games.b.address));
  CHECK(!other_lane.take(nullptr));
}

TEST_CASE("a flooding GNS peer loses its own oldest messages, and no other's") {
  GnsGames games({.max_queued = 4});
  GnsGame& host = games.b;
  const HSteamNetConnection flooded = host.connection;
  GnsGame quiet{games.socket(), Address::from_id(3)};
  link_games(quiet, host);
  quiet.socket.send_to(host.address, text_bytes("quiet"));
  REQUIRE(games.read_until([&] { return host.taken == 1; }));
  host.connection = flooded;
  for (int count = 0; count < 20; ++count) {
    games.a.socket.send_to(host.address, text_bytes(std::to_string(count)));
  }
  REQUIRE(games.read_until([&] { return host.taken == 21; }));
  Inbox inbox;
  host.socket.receive(2, inbox);
  std::ranges::sort(inbox.texts);
  CHECK(inbox.texts == Texts{"16", "quiet"});
  CHECK(host.socket.stats().unread == 16);
}

TEST_CASE("a message on our lane that is too large, or not from a player, is only counted") {
  GnsGames games({.lane = 0});
  games.a.say(std::string(GnsSocket::capacity + 1, 'x'));
  REQUIRE(games.read_until([&] { return games.b.taken == 1; }));
  games.b.socket.close(games.a.address);
  games.a.say("stranger");
  REQUIRE(games.read_until([&] { return games.b.taken == 2; }));
  games.b.socket.poll();
  const GnsStats stats = games.b.socket.stats();
  CHECK((stats.bad_sizes == 1 && stats.unread == 1 && stats.received == 0));
}

}  // namespace
}  // namespace rollback::test
