#pragma once

// The two layers that differ from one transport to the next.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "transports/transport.hpp"

namespace transports {

/// A port on all interfaces, or one address.
using Local = std::variant<std::uint16_t, rollback::Address>;

/// Listens at a port, and moves datagrams.
class Carrier {
public:
  virtual ~Carrier() = default;
  virtual rollback::NonBlockingSocket& socket() = 0;
  [[nodiscard]] virtual rollback::Address local_address() const = 0;

  /// Makes `remote` an address on socket(), and keeps it one through reconnections.
  virtual rollback::Result<void> connect(const rollback::Address& remote) = 0;
};

using OpenedCarrier = rollback::Result<std::unique_ptr<Carrier>>;
OpenedCarrier open_udp(const Local& local);
OpenedCarrier open_tcp(const Local& local);
OpenedCarrier open_enet(const Local& local);
OpenedCarrier open_gns(const Local& local);

/// Encrypts, and admits only the peers that were added. See Transport for the methods.
class Guard {
public:
  virtual ~Guard() = default;
  virtual rollback::NonBlockingSocket& socket() = 0;
  virtual rollback::Result<void> add_peer(std::uint64_t id, const PeerKey& key,
                                          const std::optional<rollback::Address>& address) = 0;
  [[nodiscard]] virtual std::string explain_silence(std::uint64_t id) const = 0;
};

using OpenedGuard = rollback::Result<std::unique_ptr<Guard>>;
OpenedGuard open_envelope(const Transport::Config& config, rollback::NonBlockingSocket& inner);
OpenedGuard open_quic(const Transport::Config& config, rollback::NonBlockingSocket& inner);

/// A Carrier for a socket class that has all that it needs.
template <class Socket>
class CarrierOf final : public Carrier {
public:
  static OpenedCarrier from(rollback::Result<Socket> socket) {
    return socket ? OpenedCarrier(std::make_unique<CarrierOf>(*std::move(socket))) : socket.error();
  }

  explicit CarrierOf(Socket socket) : socket_(std::move(socket)) {}

  rollback::NonBlockingSocket& socket() override { return socket_; }
  [[nodiscard]] rollback::Address local_address() const override { return socket_.local_address(); }

  rollback::Result<void> connect([[maybe_unused]] const rollback::Address& remote) override {
    if constexpr (requires { socket_.connect(remote); }) {
      return socket_.connect(remote);
    } else {
      return {};
    }
  }

private:
  Socket socket_;
};

}  // namespace transports
