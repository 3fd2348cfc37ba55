// Bulk data, through a ChannelSocket and whatever wraps it.

#include <optional>

#include <rollback/socket_check.hpp>

#include "tests/sockets/channel/seat.hpp"
#include "tests/sockets/inbox.hpp"

namespace rollback::test {
namespace {

// It knows neither send_bulk nor deliver_bulk.
class DatagramWrapper final : public NonBlockingSocket {
public:
  explicit DatagramWrapper(NonBlockingSocket& inner) : inner_(&inner) {}

  void send_to(const Address& to, Bytes datagram) noexcept override {
    inner_->send_to(to, datagram);
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    SinkOf own([&](const Address& from, Bytes datagram) { sink.deliver(from, datagram); });
    inner_->receive(max_attempts, own);
  }
  [[nodiscard]] std::size_t max_bulk_size(const Address& to) const noexcept override {
    return inner_->max_bulk_size(to);
  }

private:
  NonBlockingSocket* inner_;
};

struct SizeSink final : DatagramSink {
  void deliver(const Address& /*from*/, Bytes datagram) noexcept override {
    datagram_bytes += datagram.size();
  }
  void deliver_bulk(const Address& /*from*/, Bytes bulk) noexcept override {
    bulk_bytes += bulk.size();
  }

  std::size_t datagram_bytes = 0;
  std::size_t bulk_bytes = 0;
};

TEST_CASE("bulk data arrives once through the library's wrappers, as a datagram if it fits one") {
  Lobby lobby({.delay = 20ms}, {.max_state_size = 50'000});
  ImpairedSocket impaired = must(ImpairedSocket::create({}, *lobby[0].channel, lobby.config.clock));
  SocketProbe sender(impaired);
  SocketProbe receiver(*lobby[1].channel);
  SizeSink sink;
  lobby[1].tick = [&] { receiver.receive(256, sink); };
  lobby.run(1s);
  const Address to = lobby[1].address;
  CHECK(sender.max_bulk_size(to) >= 50'000);
  CHECK(sender.is_own_address(lobby[0].address));

  sender.send_bulk(to, noise(50'000, 0));
  sender.send_bulk(to, noise(50'000, 0));
  sender.send_bulk(to, noise(100, 0));
  sender.send_bulk(to, noise(sender.max_bulk_size(to) + 1, 0));
  lobby.run(2s);
  CHECK(sink.bulk_bytes == 50'000);
  CHECK(sink.datagram_bytes == 100);
  CHECK(impaired.stats().sent == 1);
  CHECK(lobby[0].channel->stats().oversize == 1);
}

TEST_CASE("a wrapper that forwards only send_to, receive and max_bulk_size carries a hot-join") {
  Lobby lobby(lossy_path, {.max_state_size = mebibyte});
  const Config config{.input_size = 1,
                      .max_state_size = mebibyte,
                      .disconnect_timeout = 1s,
                      .on_disconnect = OnDisconnect::continue_without,
                      .save_interval = 8,
                      .hot_join = HotJoinMode::on,
                      .protocol = Protocol::v2};
  DatagramWrapper host_socket(*lobby[0].channel);
  DatagramWrapper guest_socket(*lobby[1].channel);
  const Seat host(lobby, 0, config, false, &host_socket);
  std::optional<Seat> guest(std::in_place, lobby, 1, config, false, &guest_socket);
  lobby.run(1s);
  lobby[1].uplink.filter = [](const codec::channel::Packet&, Bytes) { return false; };
  guest.reset();
  lobby[1].uplink.filter = nullptr;
  lobby.restart(lobby[1]);

  guest.emplace(lobby, 1, config, true, &guest_socket);
  REQUIRE(lobby.run_until([&] { return guest->saw(EventKind::snapshot_loaded); }, 8s));
  lobby.run(3s);
  CHECK(host.saw(EventKind::player_joined));
  const PeerStats peer = must(guest->session->peer_stats(0));
  CHECK(peer.checksums_compared > 0);
  CHECK(peer.checksum_mismatches == 0);
}

}  // namespace
}  // namespace rollback::test
