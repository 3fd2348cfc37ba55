#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string_view>
#include <unordered_set>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

namespace detail {
class SocketChecker;
}  // namespace detail

/// Goes between a wrapper and the socket below it, so that check_socket sees what is forwarded.
class SocketProbe final : public NonBlockingSocket {
public:
  /// `inner` must outlive the probe.
  explicit SocketProbe(NonBlockingSocket& inner) noexcept : inner_(&inner) {}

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
  friend class detail::SocketChecker;

  NonBlockingSocket* inner_;
  std::unordered_set<Address> destinations_;
  std::size_t size_limit_ = ~std::size_t{0};
  std::size_t delivered_ = 0;
  bool flushed_ = false;
  bool rejected_a_destination_ = false;
};

/// How check_socket runs. The defaults suit real sockets on real time.
struct SocketCheckConfig {
  /// Lets about a millisecond pass: advance a virtual clock here, or run a relay. It must not
  /// receive from, or poll, the two sockets. Empty: sleeps.
  std::function<void()> wait{};
  /// If `a` is a wrapper, the probe below it. Null skips the rule "forwards every method".
  SocketProbe* probe = nullptr;
  /// Told each rule's name as it begins. A call that blocks for good hangs the check, and then the
  /// last name says why.
  std::function<void(std::string_view rule)> on_rule{};
  /// Waits after which a step has failed: 100 or more. Counted, not timed, so load does no harm.
  int max_waits = 10000;
  /// A call that takes this long in real time is slow. Only a long run of them breaks a rule.
  Duration slow_call = std::chrono::microseconds(500);
  /// Datagrams of up to 1,200 bytes that are sent while nobody reads, to fill every queue.
  std::size_t flood = 4096;
};

/// Checks that two sockets of one kind keep the rules of NonBlockingSocket. `a` must be able to
/// reach `b` at `address_of_b`, after any handshake, and nobody else may send to either. Loss,
/// duplicates and reordering pass. A failure is ErrorCode::broken_socket, and its message starts
/// with the rule's name. The last step is `a.reject(address_of_b)`, which closes a stream.
Result<void> check_socket(NonBlockingSocket& a, NonBlockingSocket& b, const Address& address_of_b,
                          const SocketCheckConfig& config = {});

}  // namespace rollback
