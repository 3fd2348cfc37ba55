#pragma once

// The tickets that a game's backend issues; docs/relay-protocol.md describes them.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include <rollback/result.hpp>

#include "sockets/relay/relay_packets.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail::relay {

Result<Ticket> parse_ticket(std::string_view text) noexcept;
std::string ticket_text(const Ticket& ticket);

// Issues and checks tickets. Times are in seconds since 1970.
class TicketKey {
public:
  static Result<void> check_secret(std::string_view secret) noexcept;

  explicit TicketKey(std::string_view secret) noexcept;
  TicketKey(const TicketKey&) = delete;
  TicketKey& operator=(const TicketKey&) = delete;
  ~TicketKey();

  [[nodiscard]] Ticket issue(std::uint64_t player, std::uint64_t expires) const noexcept;

  // The player of a good ticket. With `grace`, one that expired less than a day ago is good too.
  [[nodiscard]] std::variant<std::uint64_t, Refusal> holder(const Ticket& ticket, std::uint64_t now,
                                                            bool grace) const noexcept;

private:
  crypto_auth_hmacsha256_state keyed_{};  // It has taken the key and the prefix.
};

}  // namespace rollback::detail::relay
