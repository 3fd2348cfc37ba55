#include "sockets/quic/peers.hpp"

#include <algorithm>

namespace rollback::detail::quic {

std::string_view Peer::server_name() const noexcept {
  const std::string_view text = name.data();
  const bool is_ip = text.find(':') != std::string_view::npos ||
                     text.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_ip ? std::string_view() : text;
}

Result<Peer> Peers::read(const QuicPeer& description) const noexcept {
  const std::string_view name = description.name;
  if (std::ranges::count(
          std::array{description.key.has_value(), !description.fingerprint.empty(), !name.empty()},
          true) != 1) {
    return Error(ErrorCode::invalid_argument,
                 "give exactly one of QuicPeer::key, fingerprint and name: every peer is verified");
  }
  Peer peer;
  peer.call_at = peer.given_address = peer.seen_at = description.address;
  if (description.key) {
    peer.pin = fingerprint_of(*description.key);
  } else if (name.empty()) {
    const Result<Fingerprint> pin = parse_fingerprint(description.fingerprint);
    if (!pin) {
      return pin.error();
    }
    peer.pin = *pin;
  } else if (!credentials_->has_authorities()) {
    return Error(ErrorCode::invalid_config, "QuicPeer::name needs QuicConfig::authorities");
  }
  std::ranges::transform(name.substr(0, peer.name.size() - 1), peer.name.begin(), [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  });
  if (std::string_view(peer.name.data(), peer.name.size())
          .find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") != name.size()) {
    return Error(
        ErrorCode::invalid_argument,
        "QuicPeer::name must be a DNS name of up to 253 ASCII characters, or an IP address");
  }
  return peer;
}

Result<void> Peers::add(std::uint64_t id, const QuicPeer& description) noexcept {
  Result<Peer> peer = read(description);
  if (!peer) {
    return peer.error();
  }
  if (find(Address::from_id(id)) != nullptr) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " was already added");
  }
  if (peer->pin == credentials_->fingerprint()) {
    return Error(ErrorCode::invalid_key, "the key of peer ", id, " is our own");
  }
  if (const Peer* twin = find_if(
          [&](const Peer& other) { return other.pin == peer->pin && other.name == peer->name; })) {
    return Error(ErrorCode::invalid_key, "peer ", twin->id, " already has that key or name");
  }
  const auto place = std::ranges::find_if(places_, [](const auto& other) { return !other; });
  if (place == places_.end()) {
    return Error(ErrorCode::invalid_state, "no room for another peer: QuicConfig::max_peers is ",
                 places_.size());
  }
  peer->id = id;
  *place = *peer;
  used_ = std::max(used_, static_cast<std::size_t>(place - places_.begin()) + 1);
  return {};
}

void Peers::remove(const Peer& peer) noexcept {
  for (std::optional<Peer>& place : places()) {
    if (place && &*place == &peer) {
      place.reset();
    }
  }
}

Peer* Peers::find(const Address& address) const noexcept {
  return find_if([&](const Peer& peer) { return Address::from_id(peer.id) == address; });
}

Result<Peer*> Peers::identify(const ShownCertificate& shown, Peer* called) const noexcept {
  if (shown.fingerprint() == credentials_->fingerprint()) {
    return Error(ErrorCode::invalid_key, "it showed our own key");
  }
  const auto may_be = [&](const Peer& peer) { return called == nullptr || called == &peer; };
  if (Peer* pinned = find_if(
          [&](const Peer& peer) { return may_be(peer) && peer.pin == shown.fingerprint(); })) {
    return pinned;
  }
  if (Peer* named = find_if([&](const Peer& peer) {
        return may_be(peer) && !peer.pin && shown.has_name(peer.name.data());
      })) {
    const Result<void> vouched = shown.check_chain();
    return vouched ? Result<Peer*>(named) : vouched.error();
  }
  const FingerprintText theirs(shown.fingerprint());
  if (called == nullptr) {
    return Error(ErrorCode::invalid_key, "no peer was added for its key, whose fingerprint is ",
                 theirs);
  }
  if (called->pin) {
    return Error(ErrorCode::invalid_key, "it has the wrong key: its fingerprint is ", theirs,
                 ", but we expect ", FingerprintText(*called->pin));
  }
  return Error(ErrorCode::invalid_key, "its certificate does not have the name ",
               called->name.data());
}

}  // namespace rollback::detail::quic
