// A GnsSocket that listens and connects by itself.

#include <optional>
#include <string>

#include "tests/sockets/gns/rig.hpp"

namespace rollback::test {
namespace {

using namespace std::chrono_literals;

bool reaches(GnsSocket& socket, const Address& peer, GnsState state, GnsSocket* other = nullptr) {
  return eventually([&] {
    socket.poll();
    if (other != nullptr) {
      other->poll();
    }
    return socket.status(peer).state == state;
  });
}

// Returns the guest's address at the host.
Address await_guest(GnsSocket& host, GnsSocket& guest, const Address& address) {
  REQUIRE(reaches(guest, address, GnsState::open, &host));
  const Address accepted = host.next_accepted().value_or(Address());
  REQUIRE(reaches(host, accepted, GnsState::open));
  CHECK(!host.next_accepted());
  return accepted;
}

struct GnsPair : GnsLibrary {
  explicit GnsPair(const GnsConfig& config = {}) : host(socket(config)), guest(socket(config)) {
    must(host.listen(loopback()));
    host_address = host.local_address();
    guest_address = admit(guest);
  }

  Address admit(GnsSocket& newcomer) {
    must(newcomer.connect(host_address));
    return await_guest(host, newcomer, host_address);
  }

  GnsSocket host;
  GnsSocket guest;
  Address host_address;
  Address guest_address;
};

TEST_CASE("GNS passes the socket check") {
  GnsPair pair;
  CHECK_NOTHROW(must(check_socket(pair.guest, pair.host, pair.host_address)));
}

TEST_CASE("a GNS socket refuses bad settings and addresses by name") {
  const GnsLibrary library;
  const auto refuses = [&](const GnsConfig& config, std::string_view field) {
    return fails_with(GnsSocket::create(library.sockets, config), ErrorCode::invalid_config, field);
  };
  CHECK(fails_with(GnsSocket::create(nullptr), ErrorCode::invalid_argument, "null"));
  CHECK(refuses({.max_connections = 0}, "max_connections"));
  CHECK(refuses({.lane = 16}, "lane"));
  CHECK(refuses({.send_queue_size = 100}, "send_queue_size"));
  CHECK(refuses({.max_queued = 0}, "max_queued"));
  CHECK(refuses({.reconnect_delay = -1ms}, "reconnect_delay"));
  CHECK(refuses({.virtual_port = 1000}, "virtual_port"));

  GnsSocket first = library.socket({.max_connections = 1});
  GnsSocket second = library.socket();
  CHECK(fails_with(first.listen(Address::from_id(1)), ErrorCode::invalid_address, "IP address"));
  CHECK(fails_with(first.connect(loopback(0)), ErrorCode::invalid_address, "port"));
  CHECK(fails_with(first.connect(Address()), ErrorCode::invalid_address, "Steam id"));
  CHECK(fails_with(first.connect(Address::from_id(own_steam_id + 1)), ErrorCode::system_error,
                   "needs Steam"));
  must(second.listen(loopback()));
  CHECK(fails_with(second.listen(loopback()), ErrorCode::invalid_state, "already"));
  CHECK(fails_with(first.listen(second.local_address()), ErrorCode::address_in_use, "taken"));
  must(first.connect(second.local_address()));
  CHECK(fails_with(first.send_status(second.local_address()), ErrorCode::no_answer, "open yet"));
  CHECK(fails_with(first.connect(Address::from_id(own_steam_id)), ErrorCode::queue_full,
                   "max_connections"));
}

TEST_CASE("one GNS connection serves rematches, and the game's callback never hears of it") {
  GnsPair pair;
  const std::vector addresses{pair.host_address, pair.guest_address};
  for (std::uint64_t match = 0; match < 2; ++match) {
    Machine a(pair.clock, pair.host, match, 0, addresses);
    Machine b(pair.clock, pair.guest, match, 1, addresses);
    play_over_gns(pair.clock, a, b, [] {});
  }
  CHECK(pair.host.stats().opened == 1);
  CHECK(pair.guest.transport_stats(pair.host_address).round_trip);
  CHECK(GnsLibrary::changes().empty());
}

TEST_CASE("a closed GNS connection gives its last datagram and its cause, and comes back") {
  GnsPair pair;
  pair.host.send_to(pair.guest_address, text_bytes("goodbye"));
  pair.host.close(pair.guest_address);
  Inbox inbox;
  REQUIRE(eventually([&] {
    pair.guest.receive(0, inbox);
    return pair.guest.status(pair.host_address).state == GnsState::closed;
  }));
  pair.guest.receive(256, inbox);
  CHECK(inbox.texts == Texts{"goodbye"});
  CHECK(pair.guest.stats().bad_sizes == 0);
  CHECK(pair.guest.status(pair.host_address).end_reason == k_ESteamNetConnectionEnd_App_Generic);
  CHECK(fails_with(pair.guest.send_status(pair.host_address), ErrorCode::no_answer,
                   "the game closed"));
  CHECK(!pair.guest.transport_stats(pair.host_address).round_trip);
  pair.guest.send_to(pair.host_address, text_bytes("too late"));
  CHECK(pair.guest.stats().not_connected == 1);

  pair.guest.poll();
  pair.clock.time += 499ms;
  pair.guest.poll();
  CHECK(pair.guest.status(pair.host_address).state == GnsState::closed);
  pair.clock.time += 1ms;
  const Address again = await_guest(pair.host, pair.guest, pair.host_address);
  CHECK(pair.guest.send_status(pair.host_address));
  pair.guest.send_to(pair.host_address, text_bytes("back"));
  CHECK(wait_for(1, pair.host).senders == std::vector{again});

  pair.guest.close(pair.host_address);
  for (int second = 0; second < 3; ++second) {
    pair.clock.time += 1s;
    pair.guest.poll();
  }
  CHECK(pair.guest.status(pair.host_address).state == GnsState::closed);
  CHECK(reaches(pair.host, again, GnsState::closed));
}

TEST_CASE("a GNS guest gets the goodbye of a host that is destroyed, and finds its successor") {
  GnsPair pair;
  pair.host.send_to(pair.guest_address, text_bytes("goodbye"));
  pair.host = pair.socket();
  CHECK(wait_for(1, pair.guest).texts == Texts{"goodbye"});
  REQUIRE(reaches(pair.guest, pair.host_address, GnsState::closed));
  // The library frees the port on its own thread.
  REQUIRE(eventually([&] { return static_cast<bool>(pair.host.listen(pair.host_address)); }));
  pair.guest.poll();
  pair.clock.time += 1s;
  await_guest(pair.host, pair.guest, pair.host_address);
  CHECK(pair.guest.stats().opened == 2);
}

TEST_CASE("a Steam id that no certificate proves is not a guest's address") {
  const GnsPair pair;
  CHECK(pair.guest_address.kind() == Address::Kind::ipv4);
  CHECK(!pair.host.status(pair.guest_address).authenticated);
  CHECK(pair.host.status(Address::from_id(own_steam_id)).state == GnsState::unknown);
}

// The library joins a process to its own id in memory, and vouches for both ends.
TEST_CASE("a proven Steam id stays a guest's address, so a match survives a reconnection") {
  GnsLibrary library;
  const Address id = Address::from_id(own_steam_id);
  GnsSocket host = library.socket({.virtual_port = 7});
  GnsSocket guest = library.socket({.virtual_port = 7});
  must(host.listen_p2p());
  must(guest.connect(id));
  CHECK(await_guest(host, guest, id) == id);
  CHECK(host.status(id).authenticated);

  Machine a(library.clock, host, 0, 0, {id, id});
  Machine b(library.clock, guest, 0, 1, {id, id});
  play_over_gns(library.clock, a, b, [&] {
    if (b.session->current_frame() >= 40 && guest.stats().opened == 1 &&
        guest.status(id).state == GnsState::open) {
      guest.close(id);
      must(guest.connect(id));
    }
  });
  CHECK(host.stats().opened == 2);
}

TEST_CASE("unanswered GNS guests give way to newcomers, and players do not") {
  GnsPair pair({.max_connections = 2, .reconnect_delay = 0s});
  pair.host.send_to(pair.guest_address, text_bytes("welcome"));
  GnsSocket stranger = pair.socket({.reconnect_delay = 0s});
  GnsSocket player = pair.socket();
  pair.admit(stranger);
  pair.host.send_to(pair.admit(player), text_bytes("welcome"));
  CHECK(reaches(stranger, pair.host_address, GnsState::closed));
  CHECK(pair.host.stats().evicted == 1);

  must(stranger.connect(pair.host_address));
  CHECK(reaches(stranger, pair.host_address, GnsState::closed, &pair.host));
  CHECK(fails_with(stranger.send_status(pair.host_address), ErrorCode::no_answer,
                   "the host is full"));
  CHECK(pair.host.stats().refused == 1);
  CHECK(pair.host.status(pair.guest_address).state == GnsState::open);
}

TEST_CASE("a GNS socket drops what the link cannot take soon, and bad sizes") {
  GnsPair pair;
  const std::string large(GnsSocket::capacity, 'x');
  for (int count = 0; count < 100; ++count) {
    pair.guest.send_to(pair.host_address, text_bytes(large));
    REQUIRE(pair.guest.transport_stats(pair.host_address).queued_bytes <=
            GnsConfig().send_queue_size);
  }
  CHECK(pair.guest.stats().queue_full > 0);
  CHECK(wait_for(1, pair.host).texts.at(0) == large);
  pair.guest.send_to(pair.host_address, text_bytes(large + 'x'));
  pair.guest.send_to(pair.host_address, {});
  CHECK(pair.guest.stats().bad_sizes == 2);
}

TEST_CASE("a game can run the callbacks itself, also after the GNS socket is gone") {
  const GnsLibrary library;
  std::optional host = library.socket({.run_callbacks = false});
  GnsSocket guest = library.socket({.run_callbacks = false});
  must(host->listen(loopback()));
  const Address address = host->local_address();
  must(guest.connect(address));
  for (int wait = 0; wait < 30; ++wait) {
    std::this_thread::sleep_for(1ms);
    host->poll();
  }
  CHECK(!host->next_accepted());
  REQUIRE(eventually([&] {
    library.sockets->RunCallbacks();
    host->poll();
    return host->next_accepted().has_value();
  }));

  GnsSocket late = library.socket({.run_callbacks = false});
  must(late.connect(address));
  std::this_thread::sleep_for(30ms);
  host.reset();
  library.sockets->RunCallbacks();
  CHECK(reaches(guest, address, GnsState::closed));
  CHECK(GnsLibrary::changes().empty());
}

}  // namespace
}  // namespace rollback::test
