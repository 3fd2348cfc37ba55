#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/result.hpp>

#include "sockets/udp/drain.hpp"

namespace rollback::detail {

// What one send to the operating system gave.
struct Sending {
  enum class Outcome { sent, no_route, forbidden, full, failed };

  explicit operator bool() const noexcept { return outcome == Outcome::sent; }

  Outcome outcome = Outcome::sent;
  int error_number = 0;
};

// The least to ask the system for, in bytes.
struct BufferSizes {
  int receive = 256 * 1024;  // Holds the burst that piles up during a long frame.
  int send = 0;
  bool batched = false;      // Where the system can, reads and sends wait in buffers of ours too.
  bool for_beacons = false;  // It has one IP family, may broadcast, and shares its port.
};

// The operating system's side of a UdpSocket. It keeps asio inside one translation unit.
class SystemSocket {
public:
  virtual ~SystemSocket() = default;

  [[nodiscard]] virtual Address local_address() const noexcept = 0;

  // `to` is of a family that the socket reaches. `from` is none, or a Reading's `called`.
  virtual Sending send(const Address& to, Bytes datagram, const Address& from = {}) noexcept = 0;

  [[nodiscard]] virtual bool is_batched() const noexcept = 0;

  // Sends what is batched, and returns how many of the sends since the last call failed after all.
  virtual std::size_t flush() noexcept = 0;

  // Joins or leaves an IPv6 multicast group, on the interface that is its scope. It may fail.
  virtual void set_membership(const Address& group, bool member) noexcept = 0;

  virtual Reading read() noexcept = 0;

  virtual void wait(Duration timeout) noexcept = 0;
  [[nodiscard]] virtual std::intptr_t native_handle() noexcept { return -1; }
};

// `local` is an IP address.
Result<std::unique_ptr<SystemSocket>> open_system_socket(const Address& local,
                                                         const BufferSizes& buffers = {});

// Asks the system's resolver, and blocks. Of the addresses that have a route, IPv4 comes first.
Result<Address> look_up_host(std::string_view host, std::uint16_t port);

// The number of a network interface.
Result<std::uint32_t> look_up_interface(std::string_view name);

inline Error no_memory_for_udp() noexcept {
  return Error(ErrorCode::out_of_memory, "there is no memory for a UDP socket");
}

// True for "[::]", which is bound for both IP families.
inline bool is_dual_stack(const Address& local) noexcept {
  return local == Address::from_ipv6({}, local.port());
}

// Whether `address` surely names the socket bound to `local`. It neither allocates nor blocks.
bool is_spelling_of(const Address& address, const Address& local) noexcept;

}  // namespace rollback::detail
