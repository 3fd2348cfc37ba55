#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <rollback/tracked_memory.hpp>

#include "src/basics/allocated.hpp"

namespace rollback::detail {

// The unit of change and of hashing. It is the same on every system.
inline constexpr std::size_t page_size = 4096;

constexpr std::size_t pages_in(std::size_t size) noexcept {
  return (size + page_size - 1) / page_size;
}

// Only the last one may be short.
template <class Byte>
std::span<Byte> page_of(std::span<Byte> region, std::size_t page) noexcept {
  return region.subspan(page * page_size, std::min(page_size, region.size() - (page * page_size)));
}

// The states that a region has had, in order of frame.
class PageHistory : public Allocated {
public:
  virtual ~PageHistory() = default;

  // The region is now in state `frame`, which is later than all others.
  virtual void save(Frame frame) noexcept = 0;

  // Puts a state back, and forgets the later ones.
  virtual void load(Frame frame) noexcept = 0;

  virtual void drop_before(Frame frame) noexcept = 0;
  virtual void renumber_newest(Frame frame) noexcept = 0;

  // As sum_of_pages() would give it.
  virtual Checksum sum(Frame frame) noexcept = 0;

  // A copy of a state, and then the spare bytes. It lives until the next call.
  virtual std::span<std::byte> copy(Frame frame) noexcept = 0;
};

// A session's hold on a region. Each write is reported once, so a second session would miss pages.
// Either side may be destroyed first.
class RegionClaim {
public:
  RegionClaim() = default;
  RegionClaim(const RegionClaim&) = delete;
  RegionClaim& operator=(const RegionClaim&) = delete;
  ~RegionClaim() {
    if (other_ != nullptr) {
      other_->other_ = nullptr;
    }
  }

  Result<void> take(RegionClaim& of_region) noexcept {
    if (of_region.other_ != nullptr) {
      return Error(ErrorCode::invalid_config,
                   "another session uses this Config::memory; destroy that session first");
    }
    other_ = &of_region;
    of_region.other_ = this;
    return {};
  }

private:
  RegionClaim* other_ = nullptr;
};

// What the core knows of a TrackedMemory, whose target it does not link.
class Region : public Allocated {
public:
  virtual ~Region() = default;

  static Region& of(const TrackedMemory& memory) noexcept { return *memory.region_; }

  [[nodiscard]] virtual std::span<std::byte> bytes() const noexcept = 0;
  [[nodiscard]] virtual bool portable() const noexcept = 0;
  [[nodiscard]] virtual Tracking tracking() const noexcept = 0;

  virtual void mark(Bytes about_to_change) noexcept = 0;

  // With Tracking::marks, and no history: a bit for each page marked since the last call.
  virtual std::span<const std::uint64_t> take_marks() noexcept = 0;

  // For up to `states` at a time. Null if there is not enough memory.
  virtual std::unique_ptr<PageHistory> start_history(std::size_t states,
                                                     std::size_t spare_bytes) noexcept = 0;

  RegionClaim claim;
};

inline std::array<std::byte, 16> little_endian(const Checksum& checksum) noexcept {
  std::array<std::byte, 16> bytes{};
  for (std::size_t index = 0; index < 8; ++index) {
    bytes[index] = static_cast<std::byte>(checksum.low >> (8 * index));
    bytes[8 + index] = static_cast<std::byte>(checksum.high >> (8 * index));
  }
  return bytes;
}

inline Checksum checksum_of_pair(const Checksum& first, const Checksum& second) noexcept {
  return checksum_of(std::as_bytes(std::span<const std::array<std::byte, 16>>(
      std::array{little_endian(first), little_endian(second)})));
}

// A region's hash is the sum of these, so one page can change without the others being read.
inline Checksum term_of_page(std::size_t page, const Checksum& hash) noexcept {
  return checksum_of_pair(hash, {.low = page});
}

inline void add_term(Checksum& sum, const Checksum& term) noexcept {
  sum = {.low = sum.low + term.low, .high = sum.high + term.high};
}

inline Checksum sum_of_pages(Bytes region) noexcept {
  Checksum sum;
  for (std::size_t page = 0; page < pages_in(region.size()); ++page) {
    add_term(sum, term_of_page(page, checksum_of(page_of(region, page))));
  }
  return sum;
}

}  // namespace rollback::detail
