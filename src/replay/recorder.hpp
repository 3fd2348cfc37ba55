#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <rollback/session.hpp>

#include "codec/replay/frames.hpp"
#include "codec/replay/records.hpp"
#include "src/basics/allocated.hpp"
#include "src/basics/arena.hpp"
#include "src/basics/event_queue.hpp"
#include "src/replay/byte_ring.hpp"
#include "src/replay/kept_states.hpp"
#include "src/session/recording.hpp"

namespace rollback::detail {

// Turns confirmed frames into chunks. They go to a stream that the game drains, and to a history
// that an incident file is made from, so that neither depends on the other.
class Recorder final : public Recording, public Allocated {
public:
  // Null until Session::start_recording.
  static Recorder* of(const Session& session) noexcept;

  // Names the first setting that is out of range.
  static Result<void> check(const RecordingConfig& config, int checksum_interval) noexcept;

  // `terms` lacks the metadata, and its content id outlives the recorder. The stream gets room for
  // `states` that it must hold at once: one to begin with, and one for a repair.
  Recorder(const codec::ReplayHeader& terms, const RecordingConfig& config, std::size_t states,
           EventQueue& events) noexcept;

  [[nodiscard]] bool out_of_memory() const noexcept { return arena_.failed(); }

  void begin_with(Frame frame, Bytes state) noexcept override;
  void keep_first_state(Frame frame, Bytes state, const Checksum& checksum) noexcept override;
  void repair(Frame frame, Bytes state) noexcept override;
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;

  Result<void> add_note(const ReplayNote& note) noexcept;

  // Ends the stream, once.
  void close(std::optional<EndReason> reason) noexcept;
  std::size_t drain(std::span<std::byte> buffer) noexcept;
  [[nodiscard]] bool has_stream() const noexcept { return has_stream_; }

  // The rest is for incident files.
  [[nodiscard]] const codec::ReplayHeader& header() const noexcept { return header_; }
  [[nodiscard]] const KeptStates& states() const noexcept { return states_; }

  // It stops to keep the frames that led to the dispute: when it is full, or at their repair.
  enum class History { growing, full, repaired };
  [[nodiscard]] History history() const noexcept { return history_state_; }

  // Whether the frames follow from a state that the game does not start in by itself.
  [[nodiscard]] bool needs_state() const noexcept { return needs_state_; }

  // Gives `visit` the payload of each frames chunk in the history, oldest first. `scratch` has
  // chunk_capacity() bytes.
  template <class Visit>
  void visit_history(std::span<std::byte> scratch, const Visit& visit) const {
    for (std::size_t offset = 0; offset < history_.size();) {
      const std::span<std::byte> chunk = scratch.first(history_chunk_size(offset));
      history_.peek(offset, chunk);
      visit(codec::payload_of(chunk));
      offset += chunk.size();
    }
    if (history_state_ == History::growing && !encoder_.empty()) {
      visit(codec::payload_of(encoder_.chunk()));
    }
  }

  [[nodiscard]] codec::RowShape shape() const noexcept {
    return {header_.players, header_.input_size};
  }
  [[nodiscard]] std::size_t chunk_capacity() const noexcept {
    return codec::FramesEncoder::buffer_size(shape(), header_.fps);
  }

private:
  void close_chunk() noexcept;
  void add_to_stream(std::span<std::byte> chunk) noexcept;
  void add_to_history(Bytes chunk) noexcept;
  void add_keyframe(const ReplayState& keyframe) noexcept;
  template <class Record>
  void add_or_overflow(codec::ChunkType type, const Record& record) noexcept;
  template <class Record>
  void write(codec::ChunkType type, const Record& record) noexcept;
  void overflow_unless_room(std::size_t size, Frame frame) noexcept;
  [[nodiscard]] std::size_t room() const noexcept;
  void end_stream(const codec::ReplayEnd& end) noexcept;
  [[nodiscard]] std::size_t history_chunk_size(std::size_t offset) const noexcept;
  [[nodiscard]] std::optional<Frame> disputed() const noexcept;

  Arena arena_;
  EventQueue* events_;
  codec::ReplayHeader header_;
  codec::FramesEncoder encoder_;

  bool has_stream_;
  bool streaming_;
  codec::ChunkChain chain_;
  std::size_t state_room_;  // The part of the stream that is there for states that must go in.
  ByteRing stream_{{}};
  std::size_t file_size_ = 0;

  int keyframe_interval_;
  std::size_t keyframe_room_;  // The part of the stream that is there for keyframes.
  Frame last_keyframe_ = 0;    // Or the first frame.

  History history_state_ = History::growing;
  bool needs_state_ = false;
  ByteRing history_;
  KeptStates states_;
};

}  // namespace rollback::detail
