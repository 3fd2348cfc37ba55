#include "sockets/relay/relay_tickets.hpp"

#include <algorithm>
#include <array>

#include "codec/endian.hpp"
#include "src/basics/checks.hpp"

namespace rollback::detail::relay {
namespace {

constexpr std::string_view ticket_prefix = "rbticket1-";
constexpr std::size_t ticket_digits = 2 * sizeof(Ticket);
constexpr std::size_t ticket_terms_size = 16;
// A backend that counts in milliseconds would otherwise issue tickets that never expire.
constexpr std::uint64_t longest_ticket_life = 86400;

}  // namespace

Result<Ticket> parse_ticket(std::string_view text) noexcept {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  Ticket ticket{};
  if (!text.starts_with(ticket_prefix) || text.size() != ticket_prefix.size() + ticket_digits ||
      sodium_hex2bin(raw(ticket), ticket.size(), &text[ticket_prefix.size()], ticket_digits,
                     nullptr, nullptr, nullptr) != 0) {
    return Error(ErrorCode::invalid_key, "bad ticket: it must be \"", ticket_prefix, "\" and ",
                 ticket_digits, " hex digits");
  }
  return ticket;
}

std::string ticket_text(const Ticket& ticket) {
  std::array<char, ticket_digits + 1> hex{};
  sodium_bin2hex(hex.data(), hex.size(), raw_const(ticket), ticket.size());
  return std::string(ticket_prefix).append(hex.data());
}

Result<void> TicketKey::check_secret(std::string_view secret) noexcept {
  return check_range("the ticket key's length", secret.size(), 32, 256, ErrorCode::invalid_key);
}

TicketKey::TicketKey(std::string_view secret) noexcept {
  crypto_auth_hmacsha256_init(&keyed_, raw_const(bytes_of(secret)), secret.size());
  crypto_auth_hmacsha256_update(&keyed_, raw_const(bytes_of(ticket_prefix)), ticket_prefix.size());
}

TicketKey::~TicketKey() {
  sodium_memzero(&keyed_, sizeof(keyed_));
}

Ticket TicketKey::issue(std::uint64_t player, std::uint64_t expires) const noexcept {
  Ticket ticket{};
  codec::store_le(ticket.data(), expires);
  codec::store_le(ticket.data() + 8, player);
  crypto_auth_hmacsha256_state state = keyed_;
  crypto_auth_hmacsha256_update(&state, raw_const(ticket), ticket_terms_size);
  crypto_auth_hmacsha256_final(&state, raw(ticket) + ticket_terms_size);
  sodium_memzero(&state, sizeof(state));
  return ticket;
}

std::variant<std::uint64_t, Refusal> TicketKey::holder(const Ticket& ticket, std::uint64_t now,
                                                       bool grace) const noexcept {
  const auto expires = codec::load_le<std::uint64_t>(ticket.data());
  const auto player = codec::load_le<std::uint64_t>(ticket.data() + 8);
  if (!same_secret(ticket, issue(player, expires))) {
    return Refusal::false_ticket;
  }
  if (expires <= now ? !grace || now - expires > longest_ticket_life
                     : expires - now > longest_ticket_life) {
    return Refusal::untimely_ticket;
  }
  return player;
}

}  // namespace rollback::detail::relay
