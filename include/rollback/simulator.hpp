#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// What happens to datagrams in one direction. The default is a perfect link. Chances are from
/// 0 to 1, and times from 0 to 24 hours.
struct LinkConditions {
  Duration delay{};        ///< One way: half the round trip.
  Duration jitter{};       ///< Each delay is off by up to this, either way, which reorders.
  double loss = 0;         ///< The chance that a datagram is lost; 1 cuts the link.
  double duplication = 0;  ///< The chance that a datagram arrives twice.
  double reordering = 0;   ///< The chance that a datagram takes `reorder_delay` longer.
  Duration reorder_delay = std::chrono::milliseconds(50);  ///< See `reordering`.
  Duration outage{};                                       ///< The link goes dark for this long...
  Duration outage_period{};  ///< ...once in every period, at a phase drawn from the seed.
  std::size_t mtu = 0;       ///< Larger datagrams are silently lost; 0 means no such limit.
  /// The sender's uplink in bits a second, IP and UDP headers included; 0 means no limit. All the
  /// links of one sender that have a bandwidth wait in one queue.
  std::uint64_t bandwidth = 0;
  Duration queue = std::chrono::seconds(1);  ///< A datagram that would wait longer is dropped.
  Duration spike{};  ///< As on wifi, the sender holds everything this long, then lets it all go...
  Duration spike_period{};  ///< ...once in every period, at a phase drawn from the seed.
};

/// The seed and the capacities of a simulator. Its memory is taken at creation.
struct SimulatorConfig {
  std::uint64_t seed = 1;                ///< The same seed and calls give the same run.
  LinkConditions conditions{};           ///< For every link, until it is given others.
  std::size_t max_queued = 1024;         ///< Datagrams on their way, for each socket: 1 to 2^20.
  std::size_t max_datagram_size = 1500;  ///< 1 to 65,535. Larger ones are dropped, and counted.
};

/// What a simulator did with the datagrams that it was given.
struct SimulatorStats {
  std::uint64_t sent = 0;         ///< Handed to send_to.
  std::uint64_t delivered = 0;    ///< Passed on, duplicates included.
  std::uint64_t lost = 0;         ///< To loss, an outage, the MTU, or an address with no socket.
  std::uint64_t duplicated = 0;   ///< Extra copies made.
  std::uint64_t overflowed = 0;   ///< Dropped for exceeding a capacity of SimulatorConfig.
  std::uint64_t queue_drops = 0;  ///< Dropped because the queue of an uplink was full.
};

/// An in-memory network with a virtual clock, for fast and repeatable tests. It is movable; its
/// clock and sockets stay where they are, and live as long as it does.
class SimulatedNetwork {
public:
  /// A network with no sockets, at time 0.
  static Result<SimulatedNetwork> create(const SimulatorConfig& config = {});

  /// @cond
  SimulatedNetwork(SimulatedNetwork&&) noexcept;
  SimulatedNetwork& operator=(SimulatedNetwork&&) noexcept;
  ~SimulatedNetwork();
  /// @endcond

  /// Adds a socket at `address`. A network holds up to 256.
  Result<NonBlockingSocket*> add_socket(const Address& address);

  /// Sets the conditions of every link, for datagrams sent from now on.
  Result<void> set_conditions(const LinkConditions& conditions) noexcept;

  /// Sets the conditions of one direction between two sockets.
  Result<void> set_conditions(const Address& from, const Address& to,
                              const LinkConditions& conditions) noexcept;

  /// Puts other traffic, which takes `time` to send, in the uplink queue of the socket at `from`.
  /// It delays only links that have a LinkConditions::bandwidth.
  Result<void> add_traffic(const Address& from, Duration time) noexcept;

  /// The virtual clock, for Config::clock.
  [[nodiscard]] const Clock& clock() const noexcept;

  /// Moves the clock forward. A negative `time` does nothing.
  void advance(Duration time) noexcept;

  /// Totals over all sockets.
  [[nodiscard]] SimulatorStats stats() const noexcept;

private:
  class Impl;
  explicit SimulatedNetwork(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

/// Wraps any socket and gives its outgoing datagrams a bad network. Wrap both ends for a round
/// trip. A delayed datagram leaves at the first call on this socket after it is due, or is lost
/// when the wrapper is destroyed. Bulk data that the inner socket splits passes unharmed; to impair
/// that too, put this below the ChannelSocket.
class ImpairedSocket final : public NonBlockingSocket {
public:
  /// `inner` and `clock` must outlive the wrapper. A null `clock` means the steady clock.
  static Result<ImpairedSocket> create(const SimulatorConfig& config, NonBlockingSocket& inner,
                                       const Clock* clock = nullptr);

  /// @cond
  ImpairedSocket(ImpairedSocket&&) noexcept;
  ImpairedSocket& operator=(ImpairedSocket&&) noexcept;
  ~ImpairedSocket() override;
  /// @endcond

  /// Sets the conditions for datagrams sent from now on.
  Result<void> set_conditions(const LinkConditions& conditions) noexcept;

  /// Puts other traffic, which takes `time` to send, in the uplink queue. It has no effect without
  /// a LinkConditions::bandwidth.
  Result<void> add_traffic(Duration time) noexcept;

  /// Sends the datagrams that are due, for when no session is reading the socket.
  void poll() noexcept;

  /// Totals since creation.
  [[nodiscard]] SimulatorStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;
  [[nodiscard]] std::size_t max_bulk_size(const Address& to) const noexcept override;
  void send_bulk(const Address& to, Bytes bulk) noexcept override;

private:
  class Impl;
  explicit ImpairedSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
