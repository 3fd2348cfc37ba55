#include <utility>

#include <rollback/envelope_socket.hpp>

#include "transports/layers.hpp"

namespace transports {
namespace {

class EnvelopeGuard final : public Guard {
public:
  EnvelopeGuard(rollback::EnvelopeSocket socket, const std::optional<rollback::Identity>& identity)
      : socket_(std::move(socket)), identity_(identity) {}

  rollback::NonBlockingSocket& socket() override { return socket_; }

  rollback::Result<void> add_peer(std::uint64_t id, const PeerKey& key,
                                  const std::optional<rollback::Address>& address) override {
    if (const auto* shared = std::get_if<rollback::PairKey>(&key)) {
      return socket_.add_peer(id, *shared, address);
    }
    if (!identity_) {
      return rollback::Error(rollback::ErrorCode::invalid_key, "a public key needs our identity");
    }
    const auto shared = identity_->pair_key(std::get<rollback::PublicKey>(key));
    return shared ? socket_.add_peer(id, *shared, address) : shared.error();
  }

  [[nodiscard]] std::string explain_silence(std::uint64_t id) const override {
    if (socket_.is_established(id)) {
      return "";
    }
    if (const auto sending = socket_.send_status(rollback::Address::from_id(id)); !sending) {
      return "Cannot send to the other side: " + std::string(sending.error().message()) + '.';
    }
    const rollback::EnvelopeStats stats = socket_.stats();
    if (stats.rejected.wrong_key > 0) {
      return "The other side has a different key.";
    }
    if (stats.rejected.wrong_receiver + stats.rejected.unknown_peer > 0) {
      return "The other side took the same --slot.";
    }
    return stats.packets_received == 0
               ? "Nothing arrived. Check the address, the key, the slots and any firewall."
               : "";
  }

private:
  rollback::EnvelopeSocket socket_;
  std::optional<rollback::Identity> identity_;
};

}  // namespace

OpenedGuard open_envelope(const Transport::Config& config, rollback::NonBlockingSocket& inner) {
  auto socket = rollback::EnvelopeSocket::create({.local_id = config.own_id}, inner);
  return socket ? OpenedGuard(std::make_unique<EnvelopeGuard>(*std::move(socket), config.identity))
                : socket.error();
}

}  // namespace transports
