#include "src/replay/recorder.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"

namespace rollback::detail {
namespace {

constexpr std::size_t max_replay_history_size = 256U << 20U;
constexpr std::size_t max_state_memory = 512U << 20U;

// A peer's report of a frame leaves before its inputs of a window and a delay later, however slow
// the link, and we confirm nothing without those. Two seconds more allow for reordering, and for
// the repeats of a lost report. The extra states are those on both sides of that span, and one
// from before the desync.
std::size_t states_to_keep(const codec::ReplayHeader& terms, std::size_t memory) noexcept {
  if (terms.checksum_interval == 0) {
    return 0;
  }
  const int lag = terms.max_prediction + limits::max_input_delay + (2 * terms.fps);
  return std::min(static_cast<std::size_t>(lag / terms.checksum_interval) + 3,
                  memory / terms.max_state_size);
}

}  // namespace

Result<void> Recorder::check(const RecordingConfig& config, int checksum_interval) noexcept {
  return first_error({
      check_range("the size of RecordingConfig::metadata", config.metadata.size(), 0,
                  codec::max_metadata_size),
      check_range("RecordingConfig::buffer_size", config.buffer_size, 0, limits::max_replay_size),
      check_range("RecordingConfig::history_size", config.history_size, 0, max_replay_history_size),
      check_range("RecordingConfig::state_memory", config.state_memory, 0, max_state_memory),
      check_range("RecordingConfig::keyframe_interval", config.keyframe_interval, 0,
                  std::numeric_limits<int>::max()),
      config.keyframe_interval > 0 && checksum_interval == 0
          ? Error(ErrorCode::invalid_config,
                  "RecordingConfig::keyframe_interval needs a Config::checksum_interval")
          : Result<void>(),
  });
}

Recorder::Recorder(const codec::ReplayHeader& terms, const RecordingConfig& config,
                   std::size_t states, EventQueue& events) noexcept
    : events_(&events),
      header_(terms),
      encoder_(shape(), terms.fps, arena_.take<std::byte>(chunk_capacity())),
      has_stream_(config.buffer_size > 0),
      streaming_(has_stream_),
      // A repair also closes a chunk of frames early.
      state_room_(states * (terms.max_state_size + codec::state_chunk_overhead + chunk_capacity())),
      keyframe_interval_(config.keyframe_interval),
      keyframe_room_(keyframe_interval_ > 0 ? std::max(config.buffer_size, chunk_capacity()) +
                                                  terms.max_state_size + codec::state_chunk_overhead
                                            : 0),
      history_(arena_.take<std::byte>(config.history_size + chunk_capacity())),
      states_(arena_, states_to_keep(terms, config.state_memory), terms.max_state_size) {
  header_.metadata = config.metadata;
  file_size_ = codec::replay_preamble_size + codec::chunk_size_of(header_);
  const std::span<std::byte> opening = arena_.take<std::byte>(file_size_);
  if (has_stream_) {
    // A game that drains after every tick never overflows, however small its buffer.
    stream_ = ByteRing(arena_.take<std::byte>(std::max(config.buffer_size, chunk_capacity()) +
                                              file_size_ + state_room_ + keyframe_room_ +
                                              codec::ReplayEnd::chunk_size));
  }
  if (arena_.failed()) {
    return;
  }
  const std::span<std::byte> chunk = opening.subspan(codec::replay_preamble_size);
  codec::write_preamble(opening);
  codec::write_chunk(chain_, codec::ChunkType::header, header_, chunk);
  header_ =
      codec::read_header(codec::payload_of(chunk)).value_or(terms);  // Views of our own bytes.
  if (has_stream_) {
    stream_.push(opening);
  }
}

void Recorder::begin_with(Frame frame, Bytes state) noexcept {
  needs_state_ = true;
  last_keyframe_ = frame;
  // The first release takes a start chunk of frame 0 for damage, but a new type for what it is.
  if (frame == 0) {
    add_or_overflow(codec::ChunkType::initial, ReplayState{frame, state});
  } else {
    add_or_overflow(codec::ChunkType::start, codec::ReplayStart{frame, state});
  }
}

void Recorder::keep_first_state(Frame frame, Bytes state, const Checksum& checksum) noexcept {
  states_.add_first({frame, checksum}, state);
}

void Recorder::repair(Frame frame, Bytes state) noexcept {
  if (!encoder_.empty()) {
    close_chunk();
  }
  add_or_overflow(codec::ChunkType::repair, ReplayState{frame, state});
  // An incident holds no repair, so its frames are all on one side of it.
  if (history_state_ == History::growing && disputed()) {
    history_state_ = History::repaired;
  } else if (history_state_ == History::growing) {
    history_.drop(history_.size());
    needs_state_ = true;
  }
}

void Recorder::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  if (confirmed.checksum) {
    // The dispute of a frame can be raised before its state gets here.
    if (history_state_ != History::repaired) {
      states_.add({confirmed.frame, *confirmed.checksum}, confirmed.state, disputed());
    }
    if (streaming_ && keyframe_interval_ > 0 &&
        confirmed.frame - last_keyframe_ >= keyframe_interval_) {
      add_keyframe({confirmed.frame, confirmed.state});
    }
  }
  encoder_.add(confirmed.frame, confirmed.inputs, confirmed.checksum);
  if (encoder_.full()) {
    close_chunk();
  }
}

Result<void> Recorder::add_note(const ReplayNote& note) noexcept {
  if (Result<void> checked = check_range("the size of the note", note.bytes.size(), 0,
                                         codec::max_note_size, ErrorCode::invalid_argument);
      !checked) {
    return checked;
  }
  // A note never takes the room that frames and states need.
  const std::size_t reserved =
      streaming_ ? chunk_capacity() + state_room_ + codec::ReplayEnd::chunk_size : 0;
  if (codec::chunk_size_of(note) + reserved > room()) {
    return Error(ErrorCode::queue_full,
                 "the recording has no room for a note; drain it, or raise its buffer_size");
  }
  write(codec::ChunkType::note, note);
  return {};
}

void Recorder::close(std::optional<EndReason> reason) noexcept {
  if (streaming_ && !encoder_.empty()) {
    close_chunk();
  }
  if (streaming_) {
    end_stream({.reason = reason});
  }
}

std::size_t Recorder::drain(std::span<std::byte> buffer) noexcept {
  const std::size_t count = std::min(buffer.size(), stream_.size());
  stream_.peek(0, buffer.first(count));
  stream_.drop(count);
  return count;
}

void Recorder::close_chunk() noexcept {
  ROLLBACK_ASSERT(!encoder_.empty());
  const std::span<std::byte> chunk = encoder_.chunk();
  add_to_stream(chunk);
  add_to_history(chunk);
  encoder_.clear();
}

void Recorder::add_to_stream(std::span<std::byte> chunk) noexcept {
  overflow_unless_room(chunk.size(), encoder_.first_frame());
  // The history needs the length in the chunk's head even when the stream has ended.
  codec::ChunkChain unused;
  (streaming_ ? chain_ : unused).seal(codec::ChunkType::frames, chunk);
  if (streaming_) {
    stream_.push(chunk);
    file_size_ += chunk.size();
  }
}

void Recorder::add_to_history(Bytes chunk) noexcept {
  if (history_state_ == History::growing && chunk.size() > history_.room() && disputed() &&
      encoder_.first_frame() > disputed()) {
    history_state_ = History::full;
  }
  if (history_state_ != History::growing) {
    return;
  }
  while (chunk.size() > history_.room()) {
    history_.drop(history_chunk_size(0));
  }
  history_.push(chunk);
}

// Keyframes keep to their own room, and to half of the file, so that frames do not lack theirs.
// The next checksum frame stands in for one that does not fit.
void Recorder::add_keyframe(const ReplayState& keyframe) noexcept {
  const std::size_t size = codec::chunk_size_of(keyframe);
  if (stream_.size() + size <= keyframe_room_ && file_size_ + size <= limits::max_replay_size / 2) {
    write(codec::ChunkType::keyframe, keyframe);
    last_keyframe_ = keyframe.frame;
  }
}

template <class Record>
void Recorder::add_or_overflow(codec::ChunkType type, const Record& record) noexcept {
  overflow_unless_room(codec::chunk_size_of(record), record.frame);
  if (streaming_) {
    write(type, record);
  }
}

template <class Record>
void Recorder::write(codec::ChunkType type, const Record& record) noexcept {
  const std::span<std::byte> chunk = stream_.extend(codec::chunk_size_of(record));
  codec::write_chunk(chain_, type, record, chunk);
  file_size_ += chunk.size();
}

void Recorder::overflow_unless_room(std::size_t size, Frame frame) noexcept {
  if (streaming_ && size + codec::ReplayEnd::chunk_size > room()) {
    end_stream({.overflowed = true});
    events_->push({.kind = EventKind::recording_overflow, .frame = frame});
  }
}

std::size_t Recorder::room() const noexcept {
  ROLLBACK_ASSERT(file_size_ <= limits::max_replay_size);
  return std::min(stream_.room(), limits::max_replay_size - file_size_);
}

void Recorder::end_stream(const codec::ReplayEnd& end) noexcept {
  ROLLBACK_ASSERT(streaming_);
  write(codec::ChunkType::end, end);
  streaming_ = false;
}

std::size_t Recorder::history_chunk_size(std::size_t offset) const noexcept {
  std::array<std::byte, codec::chunk_head_size> head{};
  history_.peek(offset, head);
  return codec::chunk_size(head);
}

std::optional<Frame> Recorder::disputed() const noexcept {
  const std::optional<Event>& dispute = events_->first_dispute();
  return dispute ? std::optional(dispute->frame) : std::nullopt;
}

}  // namespace rollback::detail
