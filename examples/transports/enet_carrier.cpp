#include <array>
#include <cstring>
#include <utility>

#include <enet/enet.h>

#include <rollback/enet_socket.hpp>

#include "transports/layers.hpp"

namespace transports {
namespace {

using rollback::Address;
using rollback::Error;
using rollback::ErrorCode;
using EnetHost = std::unique_ptr<ENetHost, decltype(&enet_host_destroy)>;

rollback::Result<ENetAddress> to_enet(const Address& address) {
  if (address.kind() != Address::Kind::ipv4) {
    return Error(ErrorCode::invalid_address, "ENet needs an IPv4 address");
  }
  ENetAddress result{.host = 0, .port = address.port()};
  std::memcpy(&result.host, address.ip().data(), sizeof(result.host));
  return result;
}

// Does what a game with its own ENet host does: it services the host, and calls one peer. ENet
// gives each connection a new address, so that peer goes by its IP address above this class.
class EnetCarrier final : public Carrier,
                          private rollback::NonBlockingSocket,
                          private rollback::DatagramSink {
public:
  EnetCarrier(EnetHost host, rollback::EnetSocket socket)
      : host_(std::move(host)), socket_(std::move(socket)) {}

  NonBlockingSocket& socket() override { return *this; }

  [[nodiscard]] Address local_address() const override {
    std::array<std::uint8_t, 4> ip{};
    std::memcpy(ip.data(), &host_->address.host, ip.size());
    return Address::from_ipv4(ip, host_->address.port);
  }

  rollback::Result<void> connect(const Address& remote) override {
    const auto address = to_enet(remote);
    if (!address) {
      return address.error();
    }
    if (callee_) {
      return Error(ErrorCode::invalid_state, "this example calls only one peer over ENet");
    }
    callee_ = {remote, *address};
    return {};
  }

private:
  struct Callee {
    Address name;
    ENetAddress address;
    ENetPeer* peer = nullptr;
    Address connection{};
  };

  void send_to(const Address& to, rollback::Bytes datagram) noexcept override {
    socket_.send_to(below(to), datagram);
  }

  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    service();
    sink_ = &sink;
    socket_.receive(max_attempts, *this);
  }

  void deliver(const Address& from, rollback::Bytes datagram) noexcept override {
    sink_->deliver(callee_ && from == callee_->connection ? callee_->name : from, datagram);
  }

  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override {
    return socket_.max_datagram_size(below(to));
  }

  void flush() noexcept override { socket_.flush(); }

  [[nodiscard]] rollback::TransportStats transport_stats(
      const Address& to) const noexcept override {
    return socket_.transport_stats(below(to));
  }

  [[nodiscard]] Address below(const Address& address) const {
    return callee_ && address == callee_->name ? callee_->connection : address;
  }

  void service() {
    if (callee_ && callee_->peer == nullptr) {
      callee_->peer = enet_host_connect(host_.get(), &callee_->address, 1, 0);
    }
    ENetEvent event{};
    for (int left = 1024; left > 0 && enet_host_service(host_.get(), &event, 0) > 0; --left) {
      if (socket_.take(event) || !callee_ || event.peer != callee_->peer) {
        continue;  // There is only our channel, so no other packet can come.
      }
      if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
        callee_->peer = nullptr;
      } else if (const auto connection = socket_.address_of(event.peer)) {
        callee_->connection = *connection;
      }
    }
  }

  EnetHost host_;
  rollback::EnetSocket socket_;
  std::optional<Callee> callee_;
  DatagramSink* sink_ = nullptr;
};

}  // namespace

OpenedCarrier open_enet(const Local& local) {
  static const int failure = enet_initialize();
  const auto* port = std::get_if<std::uint16_t>(&local);
  const auto address =
      to_enet(port != nullptr ? Address::from_ipv4({}, *port) : std::get<Address>(local));
  if (!address) {
    return address.error();
  }
  EnetHost host(failure == 0 ? enet_host_create(&*address, 16, 1, 0, 0) : nullptr,
                enet_host_destroy);
  if (host == nullptr) {
    return Error(ErrorCode::address_in_use, "ENet cannot listen on port ", address->port);
  }
  auto socket = rollback::EnetSocket::create(host.get(), {});
  return socket ? OpenedCarrier(std::make_unique<EnetCarrier>(std::move(host), *std::move(socket)))
                : socket.error();
}

}  // namespace transports
