#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sockets/quic/credentials.hpp"
#include "src/basics/arena.hpp"

namespace rollback::detail::quic {

class Connection;

// Someone whom the game has admitted.
struct Peer {
  // What to tell a server that has several names. RFC 6066 forbids an IP address there.
  [[nodiscard]] std::string_view server_name() const noexcept;

  std::uint64_t id = 0;
  std::optional<Fingerprint> pin;
  std::array<char, 254> name{};  // If there is no pin. It ends with a NUL.

  // Where we call it. After it has moved, the calls take turns with the address that the game gave:
  // it may go back there, and the new one may have been a stranger's that passed packets on.
  std::optional<Address> call_at;
  std::optional<Address> given_address;
  bool calls_given_address = false;
  Duration next_call{};
  Connection* calling = nullptr;  // Our own handshake, while it is under way.
  Connection* active = nullptr;   // The established connection that we send on.
  std::optional<Address> seen_at;
  std::optional<Error> failure;  // Why the last call or connection ended.
};

// Who may connect, and which of them a certificate stands for.
class Peers {
public:
  Peers(Arena& arena, std::size_t capacity, const Credentials& credentials) noexcept
      : places_(arena.take<std::optional<Peer>>(capacity)), credentials_(&credentials) {}

  Result<void> add(std::uint64_t id, const QuicPeer& description) noexcept;
  void remove(const Peer& peer) noexcept;

  [[nodiscard]] std::span<std::optional<Peer>> places() const noexcept {
    return places_.first(used_);
  }
  [[nodiscard]] Peer* find(const Address& address) const noexcept;

  // `called` is the only one that may answer our call. It is null for a call that came to us.
  [[nodiscard]] Result<Peer*> identify(const ShownCertificate& shown, Peer* called) const noexcept;

private:
  [[nodiscard]] Result<Peer> read(const QuicPeer& description) const noexcept;

  template <class Predicate>
  [[nodiscard]] Peer* find_if(const Predicate& is_it) const noexcept {
    for (std::optional<Peer>& place : places()) {
      if (place && is_it(*place)) {
        return &*place;
      }
    }
    return nullptr;
  }

  std::span<std::optional<Peer>> places_;
  std::size_t used_ = 0;  // The places that have ever been.
  const Credentials* credentials_;
};

}  // namespace rollback::detail::quic
