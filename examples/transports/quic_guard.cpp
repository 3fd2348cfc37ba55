#include <utility>

#include <rollback/quic_socket.hpp>

#include "transports/layers.hpp"

namespace transports {
namespace {

rollback::Error needs_identities() {
  return rollback::Error(rollback::ErrorCode::invalid_key,
                         "QUIC needs our identity and the other side's public key, not a pair key");
}

class QuicGuard final : public Guard {
public:
  explicit QuicGuard(rollback::QuicSocket socket) : socket_(std::move(socket)) {}

  rollback::NonBlockingSocket& socket() override { return socket_; }

  rollback::Result<void> add_peer(std::uint64_t id, const PeerKey& key,
                                  const std::optional<rollback::Address>& address) override {
    const auto* pinned = std::get_if<rollback::PublicKey>(&key);
    return pinned != nullptr ? socket_.add_peer(id, {.key = *pinned, .address = address})
                             : needs_identities();
  }

  [[nodiscard]] std::string explain_silence(std::uint64_t id) const override {
    const auto status = socket_.send_status(rollback::Address::from_id(id));
    return status || socket_.stats().handshakes > 0
               ? ""
               : "No connection: " + std::string(status.error().message()) + '.';
  }

private:
  rollback::QuicSocket socket_;
};

}  // namespace

OpenedGuard open_quic(const Transport::Config& config, rollback::NonBlockingSocket& inner) {
  if (!config.identity) {
    return needs_identities();
  }
  auto socket = rollback::QuicSocket::create({.identity = &*config.identity}, inner);
  return socket ? OpenedGuard(std::make_unique<QuicGuard>(*std::move(socket))) : socket.error();
}

}  // namespace transports
