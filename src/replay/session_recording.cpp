// The members of Session that record.

#include <new>
#include <utility>

#include <rollback/session.hpp>

#include "src/basics/frame_time.hpp"
#include "src/replay/recorder.hpp"
#include "src/session/session_core.hpp"

namespace rollback {
namespace {

codec::ReplayHeader header_of(const detail::MatchInfo& match) noexcept {
  std::uint32_t local_slots = 0;
  for (const std::size_t slot : match.local_slots) {
    local_slots |= 1U << slot;
  }
  return {.players = match.players,
          .local_slots = local_slots,
          .input_size = match.input_size,
          .max_state_size = match.max_state_size,
          .fps = match.fps,
          .max_prediction = match.max_prediction,
          .input_delay = match.input_delay,
          .checksum_interval = match.checksum_interval,
          .content_id = {match.content_id.data(), match.content_id_size},
          .exact_rate = match.rate == detail::whole_rate(match.fps) ? 0 : match.rate};
}

}  // namespace

detail::Recorder* detail::Recorder::of(const Session& session) noexcept {
  // Only start_recording gives a session its Recording.
  return static_cast<Recorder*>(SessionCore::of(session).recording.get());
}

Result<void> Session::start_recording(const RecordingConfig& config) noexcept {
  if (core_->recording) {
    return Error(ErrorCode::invalid_state, "a session can start recording only once");
  }
  if (confirmed_frame() != no_frame) {
    return Error(ErrorCode::invalid_state,
                 "recording must start before the first frame is confirmed, and frame ",
                 confirmed_frame(), " already is");
  }
  if (core_->began_with_state) {
    return Error(ErrorCode::invalid_state,
                 "recording must start before the session takes the state that it begins with");
  }
  if (Result<void> checked = detail::Recorder::check(config, core_->match.checksum_interval);
      !checked) {
    return checked;
  }
  if (const auto& tracked = core_->tracked;
      tracked && !tracked->layout().travels &&
      (config.keyframe_interval > 0 || tracked->layout().whole)) {
    return Error(ErrorCode::invalid_config,
                 "keyframes, and recording a replay or a synctest, need a Config::memory that is "
                 "portable, and at most 64 MiB together with max_state_size");
  }
  const std::size_t states =
      (core_->match.may_begin_with_state ? 1U : 0U) + (core_->match.max_repairs > 0 ? 1U : 0U);
  std::unique_ptr<detail::Recorder> recorder(
      new (std::nothrow) detail::Recorder(header_of(core_->match), config, states, core_->events));
  if (!recorder || recorder->out_of_memory()) {
    return Error(ErrorCode::out_of_memory, "not enough memory to record with a buffer_size of ",
                 config.buffer_size, ", a history_size of ", config.history_size,
                 " and a state_memory of ", config.state_memory);
  }
  core_->observers.set_recorder(*recorder);
  core_->recording = std::move(recorder);
  return {};
}

Result<void> Session::add_note(std::uint32_t kind, Bytes bytes) noexcept {
  detail::Recorder* const recorder = detail::Recorder::of(*this);
  if (recorder == nullptr || !recorder->has_stream()) {
    return Error(ErrorCode::invalid_state, "a note needs start_recording, with a buffer_size");
  }
  return recorder->add_note({kind, bytes});
}

std::size_t Session::drain_recording(std::span<std::byte> buffer) noexcept {
  detail::Recorder* const recorder = detail::Recorder::of(*this);
  if (recorder == nullptr) {
    return 0;
  }
  const std::size_t count = recorder->drain(buffer);
  // The end is noticed here, so that no tick pays for it, and only once there is room for it.
  if (count == buffer.size() || !core_->end_reason) {
    return count;
  }
  stop_recording();
  return count + recorder->drain(buffer.subspan(count));
}

void Session::stop_recording() noexcept {
  detail::Recorder* const recorder = detail::Recorder::of(*this);
  if (recorder != nullptr) {
    recorder->close(core_->end_reason ? core_->end_reason : core_->coming_end);
  }
}

}  // namespace rollback
