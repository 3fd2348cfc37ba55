#include "src/protocol/native/join/backlog.hpp"

#include <algorithm>

#include "codec/native/changes.hpp"
#include "src/basics/assert.hpp"
#include "src/protocol/join_times.hpp"

namespace rollback::detail::native {
namespace {

constexpr std::size_t largest_recap = 1199;  // Below `large_datagram`.

// Enough for the transfer of the largest state, unless that takes too much memory.
Frame frames_to_hold(const MatchParts& parts) noexcept {
  const Config& config = parts.config;
  constexpr std::size_t most_bytes = 16 << 20;
  const auto frames = static_cast<std::size_t>(
      (std::chrono::seconds(30) + transfer_time_of(config.max_state_size)) / frame_time_of(config));
  const std::size_t fitting = most_bytes / (parts.roster.players * (config.input_size + 1));
  return config.hot_join == HotJoinMode::on
             ? static_cast<Frame>(std::clamp<std::size_t>(std::min(frames, fitting), 2048, 0xFFFF))
             : 0;
}

}  // namespace

Backlog::Backlog(const MatchParts& parts) noexcept
    : players_(static_cast<std::uint32_t>(parts.roster.players)),
      cell_size_(1 + parts.config.input_size),
      capacity_(frames_to_hold(parts)),
      cells_(
          parts.arena.take<std::byte>(static_cast<std::size_t>(capacity_) * players_ * cell_size_)),
      zeros_(parts.arena.take<std::byte>(cell_size_)),
      changes_(parts.arena.take<std::byte>(capacity_ > 0 ? largest_recap + (2 * cell_size_) : 0)) {}

void Backlog::restart(Frame first) noexcept {
  first_ = first;
  inputs_ = 0;
}

Frame Backlog::frame_of(std::uint32_t input) const noexcept {
  return first_ + static_cast<Frame>(std::min<std::uint32_t>(input / players_, 0xFFFF));
}

void Backlog::append(const InputHistory& history) noexcept {
  const Frame frame = end();
  ROLLBACK_ASSERT(frame - first_ < capacity_);
  for (std::size_t slot = 0; slot < players_; ++slot) {
    const Input input = history.final_input(frame, slot);
    const std::span<std::byte> to = cell(inputs_++);
    to[0] = static_cast<std::byte>(input.status == InputStatus::disconnected);
    std::ranges::copy(input.bytes, to.begin() + 1);
  }
}

wire::Recap Backlog::pack(std::uint32_t first, Frame end, std::size_t room) noexcept {
  const std::byte* const limit =
      changes_.data() + std::min(room, largest_recap) - wire::Recap::overhead;
  const std::size_t most = wire::max_expanded_size / cell_size_;
  wire::ChangeWriter writer(changes_.data());
  const std::byte* written = changes_.data();
  std::uint32_t next = first;
  for (; next < inputs_ && frame_of(next) < end && next - first < most; ++next) {
    writer.add(cell_before(next).data(), cell(next).data(), cell_size_);
    if (writer.end() > limit) {
      break;
    }
    written = writer.end();
  }
  return {.kept = first_,
          .total = inputs_,
          .first = first,
          .count = static_cast<std::uint16_t>(next - first),
          .changes = Bytes(changes_.data(), written)};
}

std::optional<RejectReason> Backlog::take(const wire::Recap& recap, Frame oldest_needed) noexcept {
  if (recap.count * cell_size_ > wire::max_expanded_size) {
    return RejectReason::payload_too_large;
  }
  if (const auto rejection = wire::check_changes(recap.changes, recap.count, cell_size_)) {
    return rejection;
  }
  if (recap.kept != first_ || recap.first > inputs_) {
    return std::nullopt;
  }
  const Frame limit = std::min(oldest_needed + capacity_, first_ + 0xFFFF);
  wire::ChangeReader reader(recap.changes);
  bool more = reader.next();
  for (; inputs_ < recap.first + recap.count && end() < limit; ++inputs_) {
    const std::span<std::byte> to = cell(inputs_);
    std::ranges::copy(cell_before(inputs_), to.begin());
    const std::size_t start = (inputs_ - recap.first) * cell_size_;
    for (; more && reader.position() < start + cell_size_; more = reader.next()) {
      if (reader.position() >= start) {
        std::ranges::copy(reader.bytes(), to.subspan(reader.position() - start).begin());
      }
    }
  }
  return std::nullopt;
}

std::span<const Input> Backlog::row(Frame frame) noexcept {
  ROLLBACK_ASSERT(frame >= first_ && frame < end() && end() - frame <= capacity_);
  for (std::uint32_t slot = 0; slot < players_; ++slot) {
    const Bytes from = cell((static_cast<std::uint32_t>(frame - first_) * players_) + slot);
    row_[slot] = {from.subspan(1),
                  from[0] == std::byte() ? InputStatus::confirmed : InputStatus::disconnected};
  }
  return std::span(row_).first(players_);
}

std::span<std::byte> Backlog::cell(std::uint32_t input) const noexcept {
  return cells_.subspan(input * cell_size_ % cells_.size(), cell_size_);
}

Bytes Backlog::cell_before(std::uint32_t input) const noexcept {
  return input < players_ ? zeros_ : cell(input - players_);
}

}  // namespace rollback::detail::native
