#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <rollback/clock.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>

namespace rollback {

/// The settings of a RelayServer. An IP is an IPv4 address, an IPv6 /64, or an Address::from_id.
struct RelayServerConfig {
  std::uint32_t max_rooms = 4096;       ///< Rooms in all: 1 to 65,536.
  std::uint32_t max_members = 16384;    ///< Members in all: 2 to 262,144.
  std::uint32_t room_size = 48;         ///< Members in one room: 2 to 48.
  std::uint32_t rooms_per_ip = 16;      ///< Open rooms created from one IP: 1 to 65,536.
  std::uint32_t members_per_ip = 128;   ///< Members at one IP: 1 to 262,144.
  std::uint32_t packet_rate = 6000;     ///< Datagrams a second from or to a member: 1 to 10^6.
  std::uint32_t byte_rate = 4'000'000;  ///< Bytes a second from or to a member: 1,200 to 10^9.
  std::uint32_t member_timeout = 30;    ///< Seconds of silence that remove a member: 3 to 86,400.
  std::uint32_t room_timeout = 1800;    ///< Idle seconds that close a room: 1 to 86,400.
  const Clock* clock = nullptr;         ///< Null: the steady clock. It must outlive the relay.

  /// A random secret of 32 to 256 bytes, shared with whoever issues tickets. If it is set, nobody
  /// enters without a ticket. It is read only during creation.
  std::string_view ticket_key{};

  /// The time since 1970, by which tickets expire. Null: the system's. It must outlive the relay.
  const Clock* unix_clock = nullptr;
};

/// What a RelayServer holds now, and its totals since creation.
struct RelayServerStats {
  std::size_t rooms = 0;               ///< Open now.
  std::size_t members = 0;             ///< In those rooms now.
  std::uint64_t rooms_created = 0;     ///< Rooms that were opened.
  std::uint64_t members_admitted = 0;  ///< Members that entered, creators included.
  std::uint64_t members_moved = 0;     ///< Times that a member proved a new address.
  std::uint64_t members_expired = 0;   ///< Removed for silence, or with an idle room.
  std::uint64_t members_removed = 0;   ///< Put out by their host, or while waiting for it.
  std::uint64_t challenges = 0;        ///< Times that an address was asked to prove itself.
  std::uint64_t refusals = 0;          ///< Requests that were refused, for any reason.
  std::uint64_t bad_tickets = 0;       ///< Refusals for a missing, false or expired ticket.
  std::uint64_t forwarded = 0;         ///< Datagrams passed from one member to another.
  std::uint64_t forwarded_bytes = 0;   ///< Their bytes, with the relay's headers.
  std::uint64_t malformed = 0;         ///< Dropped: not a packet for a relay.
  std::uint64_t unproven = 0;          ///< Dropped: the wrong token, or an unproven address.
  std::uint64_t no_recipient = 0;      ///< Dropped: for nobody that the sender may reach.
  std::uint64_t over_rate = 0;         ///< Dropped: above the sender's rate or share.
};

/// The server that a Room or a RelaySocket talks to, and that `rollback relay` runs; in the library
/// rollback::relay. It works on any socket, starts no thread and allocates nothing after creation.
class RelayServer {
public:
  /// `socket` must outlive it, and nothing else may read that socket.
  static Result<RelayServer> create(const RelayServerConfig& config,
                                    NonBlockingSocket& socket) noexcept;

  /// Makes a ticket for RoomConfig::ticket, which relays with that `ticket_key` accept until
  /// `expires`, in seconds since 1970. `player` is your own number for its holder. Call it in your
  /// backend: a game must never hold the key.
  static Result<std::string> issue_ticket(std::string_view ticket_key, std::uint64_t player,
                                          std::uint64_t expires);

  /// @cond
  RelayServer(RelayServer&&) noexcept;
  RelayServer& operator=(RelayServer&&) noexcept;
  ~RelayServer();
  /// @endcond

  /// Serves up to `max_attempts` waiting packets. Datagrams wait for this call, so make it often.
  void poll(std::size_t max_attempts = 1024) noexcept;

  /// Refuses new rooms from now on. Open rooms go on, and still admit members.
  void drain() noexcept;

  /// What it holds now, and its totals.
  [[nodiscard]] RelayServerStats stats() const noexcept;

private:
  class Impl;
  explicit RelayServer(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
