#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/protocol/native/group.hpp"

namespace rollback::detail::native {

// Every input since a kept state. A member fills it and sends Recaps from it. A joiner fills it
// from those, and plays it.
class Backlog {
public:
  // It is empty unless this machine can join or serve joins.
  explicit Backlog(const MatchParts& parts) noexcept;

  // For the state before `first`.
  void restart(Frame first) noexcept;

  [[nodiscard]] Frame first() const noexcept { return first_; }
  [[nodiscard]] Frame capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::uint32_t inputs() const noexcept { return inputs_; }

  // The frame after the last whole one.
  [[nodiscard]] Frame end() const noexcept { return frame_of(inputs_); }
  [[nodiscard]] Frame frame_of(std::uint32_t input) const noexcept;

  // Adds frame end(), which has settled.
  void append(const InputHistory& history) noexcept;

  // As many inputs from `first` on as fit a datagram of `room` bytes, but none from frame `end` on.
  // It lives until the next call.
  wire::Recap pack(std::uint32_t first, Frame end, std::size_t room) noexcept;

  // Adds what follows the newest input, unless that would overwrite frame `oldest_needed`.
  std::optional<RejectReason> take(const wire::Recap& recap, Frame oldest_needed) noexcept;

  // They live until the next call.
  std::span<const Input> row(Frame frame) noexcept;

private:
  [[nodiscard]] std::span<std::byte> cell(std::uint32_t input) const noexcept;
  [[nodiscard]] Bytes cell_before(std::uint32_t input) const noexcept;

  std::uint32_t players_;
  std::size_t cell_size_;  // A byte that is 1 for a disconnected player, and the input.
  Frame capacity_;
  std::span<std::byte> cells_;  // A ring.
  std::span<std::byte> zeros_;
  std::span<std::byte> changes_;
  Frame first_ = 0;
  std::uint32_t inputs_ = 0;
  std::array<Input, limits::max_players> row_{};
};

}  // namespace rollback::detail::native
