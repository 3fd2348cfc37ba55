// `rollback relay` as a real process, on loopback.

#include <optional>
#include <string>
#include <thread>

#include <doctest/doctest.h>

#include <rollback/socket_check.hpp>

#include "tests/sockets/relay/relay_player.hpp"
#include "tests/sockets/udp/loopback.hpp"
#include "tests/tools/tool.hpp"

#ifndef _WIN32
#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/sockets/relay/relay_process.hpp"
#endif

namespace rollback::test {
namespace {

TEST_CASE("rollback relay names what is wrong with its command line") {
  const auto refuses = [](const std::string& arguments, int status, std::string_view words) {
    const CommandResult result = tool("relay " + arguments);
    return result.status == status && has(result.errors, words) && result.output.empty();
  };
  CHECK(refuses("--listen nowhere", 1, "--listen"));
  CHECK(refuses("--listen id:5", 1, "needs an IP address"));
  CHECK(refuses("--room-size 49", 2, "--room-size"));
  CHECK(refuses("--max-rooms -1", 2, "--max-rooms"));
  CHECK(refuses("--drain 86401", 2, "--drain"));
  CHECK(refuses("--listen 127.0.0.1:0 --metrics 65536", 1, "--metrics"));
  const TemporaryFolder folder;
  const std::string with_key =
      "--listen 127.0.0.1:0 --ticket-key-file \"" + (folder / "key").string() + "\"";
  CHECK(refuses(with_key, 1, "cannot read"));
  write_file(folder / "key", " \n");
  CHECK(refuses(with_key, 1, "is empty"));
  write_file(folder / "key", "password\n");
  CHECK(refuses(with_key, 1, "from 32 to 256"));
  const UdpSocket taken = bind_to("127.0.0.1:0");
  const std::string address = taken.local_address().to_string();
  CHECK(refuses("--listen " + address, 1, "cannot listen on " + address));
}

#ifndef _WIN32
TEST_CASE("rollback relay listens on loopback unless told otherwise") {
  // If the port is taken, the error names the same address. Nothing is sent to it.
  CHECK(has(RelayProcess(ROLLBACK_TOOL, {}).first_line(), " on 127.0.0.1:7500"));
}

struct LoopbackMember {
  LoopbackMember(const Address& relay, bool create, std::string_view ticket = {})
      : udp(bind_to(relay.kind() == Address::Kind::ipv6 ? "[::1]:0" : "127.0.0.1:0")),
        socket(must(RelaySocket::create(
            {.relay = relay, .room = 1, .create = create, .ticket = ticket}, udp))) {
    REQUIRE(eventually([&] {
      socket.poll();
      return !socket.status() || *socket.status() == RoomState::entered;
    }));
  }

  UdpSocket udp;
  RelaySocket socket;
};

TEST_CASE("rollback relay carries an encrypted match, and stops cleanly on SIGTERM") {
  RelayProcess relay(ROLLBACK_TOOL, {"--listen", "127.0.0.1:0", "--room-size", "2"});
  const Address address = must(relay.address());
  LoopbackMember host(address, true);
  LoopbackMember guest(address, false);
  CHECK(fails_with(LoopbackMember(address, false).socket.status(), ErrorCode::room_full, "full"));
  host.udp.send_to(address, text_bytes(std::string(1201, '\xA4')));

  const PairKey key = must(PairKey::generate());
  RelayPlayer a(0, host.socket, key, steady_clock(), 8, 300);
  RelayPlayer b(1, guest.socket, key, steady_clock(), 8, 300);
  eventually([&] {
    const bool a_plays = a.play_tick();
    return !b.play_tick() && !a_plays;
  });
  CHECK(a.finished_rightly());
  CHECK(b.finished_rightly());

  const RelayProcess::Ending ending = relay.stop(SIGTERM);
  CHECK(ending.status == 0);
  CHECK(has(ending.output, "stopped with 1 rooms and 2 members\n"));
  CHECK(has(ending.output, "dropped, malformed: 1\n"));
}

TEST_CASE("rollback relay admits by the tickets of rollback ticket") {
  const TemporaryFolder folder;
  const std::string key = (folder / "key").string();
  write_file(key, tool("keygen pair").output);
  const RelayProcess relay(ROLLBACK_TOOL, {"--listen", "127.0.0.1:0", "--ticket-key-file", key});
  const std::string issue = "ticket --key-file \"" + key + "\" --player ";
  CHECK(LoopbackMember(must(relay.address()), true, tool(issue + "7").output).socket.status());
  CHECK(fails_with(LoopbackMember(must(relay.address()), true).socket.status(),
                   ErrorCode::invalid_key, "ticket"));
  CHECK(has(tool(issue + "7x").errors, "--player"));
}

TEST_CASE("rollback relay drains until its rooms close, its time is up, or a second signal") {
  for (const std::string_view ending : {"rooms close", "time is up", "second signal"}) {
    RelayProcess relay(ROLLBACK_TOOL, {"--listen", "127.0.0.1:0", "--drain",
                                       ending == "time is up" ? "1" : "900"});
    const Address address = must(relay.address());
    std::optional<LoopbackMember> host(std::in_place, address, true);
    kill(relay.pid(), SIGTERM);
    if (ending != "time is up") {
      CHECK(eventually([&] {
        return LoopbackMember(address, true).socket.status().error().code() ==
               ErrorCode::relay_full;
      }));
      CHECK(LoopbackMember(address, false).socket.status());
    }
    if (ending == "rooms close") {
      host.reset();
    }
    const RelayProcess::Ending stopped = relay.stop(ending == "second signal" ? SIGINT : 0);
    CHECK(stopped.status == 0);
    CHECK(has(stopped.output, host ? "stopped with 1 rooms" : "stopped with 0 rooms"));
  }
}

#ifdef ROLLBACK_HAS_METRICS
// The whole answer.
std::string ask_over_http(std::uint16_t port, const std::string& request) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int handle = socket(AF_INET, SOCK_STREAM, 0);
  const std::string text = request + " HTTP/1.0\r\n\r\n";
  std::string answer;
  if (connect(handle, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 &&
      write(handle, text.data(), text.size()) > 0) {
    for (char next = 0; read(handle, &next, 1) == 1;) {
      answer += next;
    }
  }
  close(handle);
  return answer;
}

TEST_CASE("rollback relay serves metrics and its health, on loopback unless told otherwise") {
  const RelayProcess relay(ROLLBACK_TOOL,
                           {"--listen", "127.0.0.1:0", "--metrics", "0", "--drain", "900"});
  const std::string line = relay.next_line();
  REQUIRE(line.starts_with("metrics on 127.0.0.1:"));
  const std::uint16_t port = must(Address::parse(line.substr(11))).port();
  const LoopbackMember host(must(relay.address()), true);
  const std::string metrics = ask_over_http(port, "GET /metrics");
  CHECK(has(metrics, "# TYPE rollback_relay_rooms gauge\nrollback_relay_rooms 1\n"));
  CHECK(has(metrics, "\nrollback_relay_members_admitted_total 1\n"));
  CHECK(has(ask_over_http(port, "GET /other"), " 404 "));
  CHECK(has(ask_over_http(port, "POST /health"), " 501 "));
  CHECK(has(ask_over_http(port, "GET /health"), " 200 "));
  CHECK(has(tool("relay --listen 127.0.0.1:0 --metrics " + std::to_string(port)).errors, "taken"));
  kill(relay.pid(), SIGTERM);
  CHECK(eventually([&] { return has(ask_over_http(port, "GET /health"), " 503 "); }));
}
#endif

TEST_CASE("a server's UDP socket keeps the rules of a socket, and loses nothing between batches") {
  UdpSocket server = must(UdpSocket::bind_server(loopback(), 8));
  UdpSocket client = must(UdpSocket::bind_server(loopback(), 8));
  Texts sent;
  for (std::size_t size = 0; size < 70; ++size) {
    client.send_to(server.local_address(), text_bytes(sent.emplace_back(size, 'x')));
  }
  client.flush();
  Inbox inbox;
  for (int reads = 0; reads < 100 && inbox.texts.size() < sent.size(); ++reads) {
    server.wait(std::chrono::seconds(1));
    server.receive(3, inbox);
  }
  CHECK(inbox.texts == sent);
  must(check_socket(client, server, server.local_address()));
  CHECK(
      fails_with(UdpSocket::bind_server(loopback(), 0), ErrorCode::invalid_argument, "max_peers"));
}

TEST_CASE("rollback relay on every interface serves each member from the address that it called" *
          doctest::skip(!has_second_loopback())) {
  for (const char* listen : {"0.0.0.0:0", has_ipv6() ? "[::]:0" : "0.0.0.0:0"}) {
    const RelayProcess relay(ROLLBACK_TOOL, {"--listen", listen});
    const std::uint16_t port = must(relay.address()).port();
    LoopbackMember host(Address::from_ipv4({127, 0, 0, 2}, port), true);
    LoopbackMember guest(Address::from_ipv4({127, 0, 0, 3}, port), false);
    guest.socket.send_to(RelaySocket::creator(), text_bytes("ping"));
    CHECK(wait_for(1, host.socket).texts == Texts{"ping"});
    host.socket.send_to(guest.socket.local_address(), text_bytes("pong"));
    CHECK(wait_for(1, guest.socket).texts == Texts{"pong"});
  }
}

TEST_CASE(
    "RelaySocket passes the conformance check through rollback relay, which stops on SIGINT") {
  RelayProcess relay(ROLLBACK_TOOL, {"--listen", has_ipv6() ? "[::1]:0" : "127.0.0.1:0"});
  LoopbackMember host(must(relay.address()), true);
  LoopbackMember guest(must(relay.address()), false);
  must(check_socket(host.socket, guest.socket, guest.socket.local_address()));
  CHECK(relay.stop(SIGINT).status == 0);
}
#endif

}  // namespace
}  // namespace rollback::test
