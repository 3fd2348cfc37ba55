#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// @cond
namespace detail {
struct RelayControl;
}  // namespace detail
/// @endcond

/// Which room of which relay a RelaySocket enters.
struct RelayConfig {
  Address relay;                 ///< Where `rollback relay` listens, on the inner socket.
  std::uint64_t room = 0;        ///< Whoever knows it can enter, so pick it at random.
  bool create = false;           ///< Make the room, rather than enter one that exists.
  const Clock* clock = nullptr;  ///< Null: the steady clock. It must outlive the socket.
  /// How long the relay may fail to answer, at the start or later: above 0, up to 24 hours. A pause
  /// between two calls of `receive` or `poll` counts as one second at most.
  Duration timeout = std::chrono::seconds(10);
  /// "rbticket1-...", from your backend, for a relay that asks for one. It is copied at creation.
  std::string_view ticket{};
};

/// How far a RelaySocket or a Room has come.
enum class RoomState {
  connecting,  ///< It has yet to be let in.
  entered,     ///< It is in the room.
};

/// Totals for a RelaySocket since creation.
struct RelayStats {
  std::uint64_t sent = 0;             ///< Datagrams for other members, given to the inner socket.
  std::uint64_t received = 0;         ///< Datagrams from other members, handed to a sink.
  std::uint64_t unread = 0;           ///< Arrived during poll(), with no session to take them.
  std::uint64_t rejected = 0;         ///< Packets that were not the relay's, or not meant for us.
  std::uint64_t not_in_room = 0;      ///< Sends dropped before entering, or after an error.
  std::uint64_t bad_addresses = 0;    ///< Sends to anything but a member number.
  std::uint64_t oversize = 0;         ///< Sends above max_datagram_size.
  std::uint64_t address_changes = 0;  ///< Times that we proved a new address of ours to the relay.
};

/// Reaches the other members of a room through `rollback relay`; in the library rollback::relay.
/// A member's address is `Address::from_id(its number)`. The relay can read and alter datagrams, so
/// put an EnvelopeSocket on top. It allocates nothing after creation, and leaves the room when it
/// is destroyed. Move it only while nothing is using it.
class RelaySocket final : public NonBlockingSocket {
public:
  /// Bytes added to each datagram.
  static constexpr std::size_t overhead = 16;

  /// `inner` must outlive it. The first `receive` or `poll` starts to connect.
  static Result<RelaySocket> create(const RelayConfig& config, NonBlockingSocket& inner) noexcept;

  /// The address of whoever created the room. Once it has left, nobody else can enter.
  [[nodiscard]] static Address creator() noexcept;

  /// @cond
  RelaySocket(RelaySocket&&) noexcept;
  RelaySocket& operator=(RelaySocket&&) noexcept;
  ~RelaySocket() override;
  /// @endcond

  /// Whether it is in the room yet. An error is final: ErrorCode::no_answer,
  /// no_such_room, room_exists, room_full, relay_full, other_version, room_gone, or invalid_key
  /// for a ticket.
  Result<RoomState> status() const noexcept;

  /// Our address in the room, which the relay never gives to another member. None until we are in.
  [[nodiscard]] Address local_address() const noexcept;

  /// Connects and keeps our place while nothing is reading the socket. Datagrams that arrive
  /// meanwhile are dropped.
  void poll() noexcept;

  /// Totals since creation.
  [[nodiscard]] RelayStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;

  /// Passed down with the relay's address. UDP ignores it; a custom inner socket should too, or
  /// one member's bad bytes would cut us off from all.
  void reject(const Address& from) noexcept override;

  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;

private:
  friend struct detail::RelayControl;
  class Impl;
  explicit RelaySocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
