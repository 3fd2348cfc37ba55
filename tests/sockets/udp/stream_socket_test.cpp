#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#ifndef _WIN32
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#endif

#include <doctest/doctest.h>

#include "tests/sockets/udp/streams.hpp"
#include "tests/support/allocations.hpp"

namespace rollback::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a stream socket refuses bad settings and addresses by name") {
  for (const auto& [config, field] : std::vector<std::pair<StreamConfig, std::string>>{
           {{.max_connections = 0}, "max_connections"},
           {{.max_connections = 257}, "max_connections"},
           {{.send_queue_size = 4099}, "send_queue_size"},
           {{.connect_timeout = 0s}, "connect_timeout"},
           {{.reconnect_delay = -1s}, "reconnect_delay"},
           {{.idle_after = 0s}, "idle_after"}}) {
    CHECK(fails_with(StreamSocket::create(config), ErrorCode::invalid_config, field));
  }
  for (std::size_t allowed = 0; allowed < 6; ++allowed) {
    const FailingAllocations failing(allowed);
    CHECK(fails_with(StreamSocket::create(), ErrorCode::out_of_memory, "64 connections"));
  }
  StreamHost host;
  CHECK(fails_with(StreamSocket::listen(host.address), ErrorCode::address_in_use, "TCP port"));
  CHECK(fails_with(StreamSocket::listen(Address::from_id(1)), ErrorCode::invalid_address, "IP"));

  StreamHost other;
  StreamSocket guest = must(StreamSocket::create({.max_connections = 1}));
  CHECK(fails_with(guest.connect(Address::from_id(1)), ErrorCode::invalid_address, "IP address"));
  CHECK(fails_with(guest.connect(loopback(0)), ErrorCode::invalid_address, "port"));
  must(guest.connect(host.address));
  CHECK(fails_with(guest.connect(other.address), ErrorCode::invalid_state, "max_connections is 1"));
  guest.send_to(other.address, text_bytes("nobody"));
  guest.send_to(host.address, {});
  guest.send_to(host.address, text_bytes(std::string(StreamSocket::capacity + 1, 'x')));
  CHECK(guest.stats().not_connected == 1);
  CHECK(guest.stats().bad_sizes == 2);
  guest.close(host.address);
  CHECK(guest.connect(other.address));
}

TEST_CASE("a stream is cut into the same datagrams however its bytes arrive") {
  StreamHost host;
  RawClient client = host.admit();
  detail::Random random(7);
  Texts sent{std::string(StreamSocket::capacity, 'z')};
  std::string bytes = framed(sent[0]);
  for (int count = 0; count < 200; ++count) {
    bytes += framed(sent.emplace_back(1 + (random.next() % 40), static_cast<char>(count)));
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view piece = rest.substr(0, 1 + (random.next() % 60));
    client.write(piece);
    rest.remove_prefix(piece.size());
    host.socket.receive(random.next() % 4, host.inbox);
  }
  CHECK(host.runs_until([&] { return host.inbox.texts.size() >= sent.size(); }));
  CHECK(host.inbox.texts == sent);
}

TEST_CASE("a framing error closes that stream, and its place serves the next") {
  StreamHost host({.max_connections = 1});
  for (const auto& [bytes, hang_up] :
       std::vector<std::pair<std::string, bool>>{{header_for(0) + framed("after"), false},
                                                 {header_for(4097) + framed("after"), false},
                                                 {"GET / HTTP/1.1\r\n", false},
                                                 {header_for(100) + "cut short", true},
                                                 {header_for(100), true},
                                                 {"\x05", true}}) {
    CAPTURE(bytes);
    host.inbox = {};
    RawClient client = host.admit();
    client.write(framed("before") + bytes);
    if (hang_up) {
      client.stream.close();
    }
    CHECK(host.reaches(client.address, StreamState::closed));
    CHECK(host.socket.status(client.address).last_close == StreamCloseReason::bad_frame);
    CHECK(host.inbox.texts == Texts{"before"});
    CHECK((hang_up || eventually([&] { return client.is_cut_off(); })));
  }
  CHECK(host.socket.stats().bad_frames == 6);
}

TEST_CASE("a peer that does not read costs a bounded queue, and loses only whole datagrams") {
  StreamHost host;
  StreamSocket guest = must(StreamSocket::create(host.on_clock({.send_queue_size = 5000})));
  host.admit(guest);
  Texts queued;
  for (int count = 0; guest.stats().queue_full < 100 && count < 100000; ++count) {
    const std::string text = std::to_string(count) + std::string(997, '.');
    guest.send_to(host.address, text_bytes(text));
    if (guest.stats().sent > queued.size()) {
      queued.push_back(text);
    }
    REQUIRE(guest.status(host.address).queued <= 5000);
  }
  CHECK(guest.stats().queue_full == 100);
  CHECK(host.runs_until([&] {
    guest.flush();
    return host.inbox.texts.size() >= queued.size();
  }));
  CHECK(host.inbox.texts == queued);
}

TEST_CASE("a stream reports its round trip, its loss and all that it has queued") {
  StreamHost host;
  const RawClient client = host.admit();
  CHECK(!host.socket.transport_stats(loopback(1)).queued_bytes);
  host.socket.send_to(client.address, text_bytes("input"));
  CHECK(host.socket.transport_stats(client.address).queued_bytes == framed("input").size());
  host.socket.flush();
  CHECK(host.socket.transport_stats(client.address).queued_bytes == 0U);
#if defined(__linux__) && !defined(ROLLBACK_CROSS_COMPILED)  // QEMU does not pass TCP_INFO on.
  const TransportStats stats = host.socket.transport_stats(client.address);
  CHECK((stats.round_trip > 0s && stats.round_trip < 5s));
  CHECK(stats.loss == 0.0);
  const std::string large(StreamSocket::capacity, 'x');
  while (host.socket.stats().queue_full == 0) {
    host.socket.send_to(client.address, text_bytes(large));
    host.socket.flush();
  }
  CHECK(host.socket.transport_stats(client.address).queued_bytes >
        host.socket.status(client.address).queued);
#endif
}

TEST_CASE("a flooding stream gets its turn and no more, and idle ones cost no budget") {
  StreamHost host;
  RawClient flooder = host.admit();
  const std::array idle{host.admit(), host.admit(), host.admit()};
  RawClient quiet = host.admit();
  std::string flood;
  for (int count = 0; count < 6000; ++count) {
    flood += framed("f");
  }
  flooder.write(flood);
  quiet.write(framed("q") + framed("q") + framed("q") + framed("q"));
  // One at a time, so that the turn has to carry over from call to call.
  Texts& texts = host.inbox.texts;
  const auto reads_one = [&] {
    host.socket.receive(1, host.inbox);
    return !texts.empty() && texts.back() == "q";
  };
  REQUIRE(eventually(reads_one));
  texts.clear();
  for (int call = 0; call < 6; ++call) {
    reads_one();
  }
  CHECK(texts == Texts{"f", "q", "f", "q", "f", "q"});
}

TEST_CASE("strangers that hold every place give way, and a peer in a match does not") {
  StreamHost host({.max_connections = 3});
  RawClient player = host.admit();
  RawClient silent = host.admit();
  host.clock.time += 1ms;
  RawClient talker = host.admit();
  player.write(framed("input"));
  talker.write(framed("never answered"));
  REQUIRE(host.runs_until([&] { return host.inbox.texts.size() == 2; }));
  host.socket.send_to(player.address, text_bytes("input"));

  // The strangers have a moment to prove themselves, and the newcomers wait.
  RawClient first(host.address);
  RawClient second(host.address);
  host.socket.poll();
  CHECK(host.socket.stats().opened == 3);
  host.clock.time += 1s;
  CHECK(host.reaches(first.address, StreamState::open));
  CHECK(host.reaches(second.address, StreamState::open));
  CHECK(eventually([&] { return silent.is_cut_off() && talker.is_cut_off(); }));
  CHECK(host.socket.stats().evicted == 2);

  for (RawClient* client : {&first, &second}) {
    client->write(framed("input"));
    host.socket.send_to(client->address, text_bytes("input"));
  }
  REQUIRE(host.runs_until([&] { return host.inbox.texts.size() == 4; }));
  host.clock.time += 1s;
  RawClient one_too_many(host.address);
  CHECK(host.runs_until([&] { return one_too_many.is_cut_off(); }));
  CHECK(host.socket.stats().refused == 1);
  CHECK(host.socket.status(player.address).state == StreamState::open);

  host.clock.time += 8500ms;  // Only the first player has been quiet for `idle_after`.
  const RawClient late = host.admit();
  CHECK(host.socket.status(player.address).state == StreamState::unknown);
  CHECK(host.socket.stats().evicted == 3);
}

TEST_CASE("a guest keeps trying until the host listens, and says why each attempt ended") {
  std::optional<StreamHost> gone(std::in_place);
  const Address address = gone->address;
  gone.reset();
  ManualClock clock;
  StreamSocket guest = must(StreamSocket::create({.clock = &clock}));
  CHECK(guest.status(address).state == StreamState::unknown);
  must(guest.connect(address));
  REQUIRE(polls_until(guest, address, StreamState::closed));
  CHECK(guest.status(address).last_close == StreamCloseReason::connect_failed);

  for (int restart = 0; restart < 2; ++restart) {
    std::optional host(must(StreamSocket::listen(address)));
    clock.time += 499ms;
    guest.poll();
    CHECK(guest.status(address).state == StreamState::closed);
    clock.time += 1ms;
    REQUIRE(polls_until(guest, address, StreamState::open));
    guest.send_to(address, text_bytes("hello"));
    guest.flush();
    const Inbox inbox = wait_for(1, *host);
    REQUIRE(inbox.texts == Texts{"hello"});
    CHECK(host->next_accepted() == inbox.senders[0]);
    CHECK(!host->next_accepted());

    host->send_to(inbox.senders[0], text_bytes("goodbye"));
    host.reset();
    const Inbox last = wait_for(1, guest);
    CHECK(last.texts == Texts{"goodbye"});
    CHECK(last.senders == std::vector{address});
    REQUIRE(polls_until(guest, address, StreamState::closed));
    CHECK(describe(guest.status(address).last_close) == "the other side closed the connection");
  }
}

TEST_CASE("a guest does not reconnect after close, or with no reconnect delay") {
  StreamHost host;
  StreamSocket closer = must(StreamSocket::create(host.on_clock()));
  StreamSocket once = must(StreamSocket::create(host.on_clock({.reconnect_delay = 0s})));
  host.admit(closer);
  host.socket.close(host.admit(once));
  closer.close(host.address);
  REQUIRE(polls_until(once, host.address, StreamState::closed));
  host.clock.time += 1h;
  for (StreamSocket* guest : {&closer, &once}) {
    guest->poll();
    CHECK(guest->status(host.address).state == StreamState::closed);
  }
  CHECK(closer.status(host.address).last_close == StreamCloseReason::closed_here);
  host.admit(once);
  CHECK(once.stats().opened == 2);
}

TEST_CASE("writing to a peer that has gone raises no signal") {
  StreamHost host;
  RawClient client = host.admit();
  client.stream.close();
  // The first write draws a reset, and the next would raise SIGPIPE.
  CHECK(eventually([&] {
    host.socket.send_to(client.address, text_bytes("anyone there?"));
    host.socket.flush();
    return host.socket.status(client.address).queued > 0;
  }));
  CHECK(host.reaches(client.address, StreamState::closed));
  CHECK(host.socket.status(client.address).last_close == StreamCloseReason::closed_by_peer);
}

TEST_CASE("a stream socket on all interfaces takes guests of both families" *
          doctest::skip(!has_ipv6())) {
  StreamSocket host = must(StreamSocket::listen(0));
  for (const std::string ip : {"127.0.0.1:", "[::1]:"}) {
    RawClient client(must(Address::parse(ip + std::to_string(host.local_address().port()))));
    client.write(framed("hello"));
    CHECK(wait_for(1, host).senders == std::vector{client.address});
  }
}

#ifndef _WIN32
TEST_CASE("both ends of a stream have Nagle's algorithm off") {
  StreamHost host;
  StreamSocket guest = must(StreamSocket::create());
  const Address accepted = host.admit(guest);
  int ends_without_delay = 0;
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    sockaddr_in peer{};
    socklen_t size = sizeof(peer);
    int on = 0;
    socklen_t on_size = sizeof(on);
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        (ntohs(peer.sin_port) == accepted.port() || ntohs(peer.sin_port) == host.address.port()) &&
        getsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, &on_size) == 0 && on != 0) {
      ++ends_without_delay;
    }
  }
  CHECK(ends_without_delay == 2);
}
#endif

#ifdef __linux__
TEST_CASE("an attempt that gets no answer times out, without blocking") {
  // Linux ignores newcomers while a listener's queue is full, as a firewall would.
  StreamHost deaf;
  std::vector<detail::SystemStream> crowd(160);
  std::ranges::generate(crowd, [&] { return detail::SystemStream::connect(deaf.address, 4096); });
  StreamSocket guest = must(StreamSocket::create(deaf.on_clock()));
  must(guest.connect(deaf.address));
  guest.send_to(deaf.address, text_bytes("early"));
  deaf.clock.time += 4999ms;
  guest.poll();
  CHECK(guest.status(deaf.address).state == StreamState::connecting);
  CHECK(guest.status(deaf.address).queued == 9);
  deaf.clock.time += 1ms;
  guest.poll();
  CHECK(guest.status(deaf.address).last_close == StreamCloseReason::timed_out);
  CHECK(guest.status(deaf.address).queued == 0);
}
#endif

}  // namespace
}  // namespace rollback::test
