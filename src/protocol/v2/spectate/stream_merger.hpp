#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <rollback/event.hpp>

#include "codec/v2/records.hpp"
#include "src/basics/assert.hpp"
#include "src/protocol/frame_log.hpp"
#include "src/protocol/v2/spectate/terms.hpp"

namespace rollback::detail {

// What one host says of who is disconnected.
class HostClaims {
public:
  // The host says nothing of the frames before its stream.
  void begin_at(Frame first) noexcept { first_ = first; }

  // Takes the statuses of a packet with new rows. Returns the slots that it froze, or froze sooner.
  SlotSet merge(codec::List<codec::Status> statuses) noexcept;

  [[nodiscard]] SlotSet disconnected() const noexcept { return disconnected_; }
  [[nodiscard]] Frame freeze_frame(std::size_t slot) const noexcept {
    return claims_[slot].last_frame;
  }

  // The slots that it has streamed as connected in every row from `frame` on.
  [[nodiscard]] SlotSet connected_since(Frame frame, std::size_t players) const noexcept;

private:
  Frame first_ = 0;
  SlotSet disconnected_;
  std::array<std::optional<Frame>, limits::max_players> maybe_absent_through_{};
  std::array<codec::Status, limits::max_players> claims_{};
};

// Makes one sequence of frames out of the streams of several hosts. The first to send a frame
// supplies it, and the others are compared with that.
class StreamMerger {
public:
  // No match gets this far. A stream stops here, before any sum of frames can overflow.
  static constexpr Frame last_frame = 2'140'000'000;

  // A host that was dropped streams on until the others' inputs run out, which is at most their
  // window and their delay after its cut.
  static constexpr Frame beyond_any_cut = 128;
  static_assert(beyond_any_cut >= 2 * (limits::max_prediction + limits::max_input_delay));

  StreamMerger(Arena& arena, std::size_t players, std::size_t input_size) noexcept
      : log_(arena, players, input_size, kept_frames),
        confirmed_present_(arena.take<SlotSet>(kept_frames)) {}

  [[nodiscard]] const FrameLog& log() const noexcept { return log_; }
  [[nodiscard]] Frame played() const noexcept { return played_; }
  [[nodiscard]] int buffered() const noexcept { return log_.newest() - played_; }
  [[nodiscard]] Frame room_through() const noexcept {
    return std::min(played_ + spectator_buffer_frames, last_frame);
  }

  // Before any row is added, for a spectator that starts from a state.
  void begin_at(Frame first) noexcept {
    log_.begin_at(first);
    played_ = first - 1;
  }

  // From here on the frame never changes.
  Frame play_next() noexcept {
    ROLLBACK_ASSERT(buffered() > 0);
    return ++played_;
  }

  // Takes a host's next row, which is not beyond the log's next. Returns any dispute.
  std::optional<Event> add(Frame frame, const std::byte* row, const HostClaims& claims) noexcept;

  // Applies news of a drop to the rows through `last`, which the host sent before it.
  void freeze(std::size_t slot, Frame freeze_frame, Frame last) noexcept;

private:
  // As many played frames are kept, to check the hosts that lag.
  static constexpr Frame kept_frames = 2 * spectator_buffer_frames;

  void mark_absent(Frame frame, std::size_t slot, Frame freeze_frame) noexcept;
  void check_drops(Frame frame) noexcept;
  [[nodiscard]] SlotSet& confirmed_present(Frame frame) const noexcept {
    return confirmed_present_[static_cast<std::size_t>(frame % kept_frames)];
  }

  FrameLog log_;
  // By frame: the slots that some host went on streaming as connected for `beyond_any_cut` more.
  std::span<SlotSet> confirmed_present_;
  std::optional<Event> false_drop_;
  Frame played_ = no_frame;
};

}  // namespace rollback::detail
