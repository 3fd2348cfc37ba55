#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback::detail {

// One TCP socket of the operating system. Only `listen` allocates, and nothing waits.
class SystemStream {
public:
  enum class Outcome { done, not_yet, ended, failed };

  struct Transfer {
    Outcome outcome = Outcome::failed;
    std::size_t size = 0;
  };

  SystemStream() noexcept = default;
  SystemStream(SystemStream&& other) noexcept : handle_(std::exchange(other.handle_, none)) {}
  SystemStream& operator=(SystemStream&& other) noexcept {
    close();
    handle_ = std::exchange(other.handle_, none);
    return *this;
  }
  ~SystemStream() { close(); }

  // `local` is an IP address.
  static Result<SystemStream> listen(const Address& local);

  // Starts to connect to an IP address. Not open if that failed at once.
  static SystemStream connect(const Address& remote, std::size_t send_buffer_size) noexcept;

  // Not open if nobody is waiting, or on an error.
  SystemStream accept(Address& remote, std::size_t send_buffer_size) noexcept;

  [[nodiscard]] bool is_open() const noexcept { return handle_ != none; }
  [[nodiscard]] Address local_address() const noexcept;
  [[nodiscard]] TransportStats stats() const noexcept;  // Those that this system tells.
  [[nodiscard]] Outcome finish_connecting() noexcept;
  Transfer read(std::span<std::byte> buffer) noexcept;
  Transfer write(Bytes bytes) noexcept;
  void close() noexcept;

private:
  static constexpr std::intptr_t none = -1;

  explicit SystemStream(std::intptr_t handle) noexcept : handle_(handle) {}

  std::intptr_t handle_ = none;
};

}  // namespace rollback::detail
