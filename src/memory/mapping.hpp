#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace rollback::detail {

// Zeroed memory from the system. A page of it costs nothing until it is written.
class Mapping {
public:
  // It is empty if the system refuses. `watched` is for Tracking::write_watch.
  explicit Mapping(std::uint64_t size, std::uintptr_t address = 0, bool watched = false) noexcept;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  // Whole pages of the system's.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

  // A multiple of page_size.
  static std::size_t system_page_size() noexcept;

private:
  std::span<std::byte> bytes_;
};

}  // namespace rollback::detail
