// Writes incident files from what a Recorder has kept.

#include <algorithm>

#include <rollback/replay_writer.hpp>

#include "src/basics/field_bounds.hpp"
#include "src/replay/file.hpp"
#include "src/replay/recorder.hpp"
#include "src/session/session_core.hpp"

namespace rollback {
namespace {

using codec::ChunkType;
using detail::Recorder;

// Writes chunks in turn, and remembers the first failure.
class ChunkFile {
public:
  explicit ChunkFile(detail::File file) : file_(std::move(file)) {
    std::array<std::byte, codec::replay_preamble_size> preamble{};
    codec::write_preamble(preamble);
    write(preamble);
  }

  template <class Record>
  void add(ChunkType type, const Record& record) {
    const std::size_t size = codec::chunk_size_of(record);
    detail::Arena arena;
    const std::span<std::byte> chunk = arena.take<std::byte>(size);
    if (arena.failed()) {
      fail_for_memory();
      return;
    }
    codec::write_chunk(chain_, type, record, chunk);
    write(chunk);
  }

  void add_frames(codec::FramesEncoder& encoder) {
    if (!encoder.empty()) {
      chain_.seal(ChunkType::frames, encoder.chunk());
      write(encoder.chunk());
      encoder.clear();
    }
  }

  void fail_for_memory() {
    fail(Error(ErrorCode::out_of_memory, "not enough memory to write ", file_.name()));
  }

  Result<void> close() { return result_ ? file_.close() : result_; }

private:
  void write(Bytes bytes) {
    size_ += bytes.size();
    if (size_ > limits::max_replay_size) {
      fail(Error(ErrorCode::file_too_large, "cannot write all of ", file_.name(), ": the limit is ",
                 limits::max_replay_size, " bytes"));
    }
    if (result_) {
      result_ = file_.write(bytes);
    }
  }

  void fail(const Error& error) {
    if (result_) {
      result_ = error;
    }
  }

  detail::File file_;
  codec::ChunkChain chain_;
  std::uint64_t size_ = 0;
  Result<void> result_;
};

// A history that has lost its beginning can still be played from a state that lies within it, as
// long as that leaves the disputed frame in.
codec::ReplayStart find_start(const Recorder& recorder, Frame disputed,
                              std::span<std::byte> scratch) {
  std::optional<Frame> first;
  recorder.visit_history(scratch, [&](Bytes payload) {
    first = first.value_or(codec::FramesDecoder(recorder.shape(), payload).first_frame());
  });
  if (!first || (*first == 0 && !recorder.needs_state())) {
    return {};
  }
  // Without a state, it must not begin at frame 0: that would play from the game's own state.
  codec::ReplayStart start{.frame = std::max(*first, 1)};
  recorder.states().visit(disputed, [&](const detail::KeptStates::State& state) {
    if (!start.state && state.identity.frame >= start.frame && state.identity.frame <= disputed) {
      start = {state.identity.frame, state.bytes()};
    }
  });
  return start;
}

void add_frames(ChunkFile& file, const Recorder& recorder, Frame disputed) {
  detail::Arena arena;
  const std::span<std::byte> scratch = arena.take<std::byte>(recorder.chunk_capacity());
  const std::span<std::byte> buffer = arena.take<std::byte>(recorder.chunk_capacity());
  if (arena.failed()) {
    file.fail_for_memory();
    return;
  }
  const codec::ReplayStart start = find_start(recorder, disputed, scratch);
  if (start.frame > 0) {
    file.add(ChunkType::start, start);
  }
  codec::FramesEncoder encoder(recorder.shape(), recorder.header().fps, buffer);
  recorder.visit_history(scratch, [&](Bytes payload) {
    for (codec::FramesDecoder run(recorder.shape(), payload); run.next();) {
      for (Frame frame = std::max(run.run_begin(), start.frame); frame < run.run_end(); ++frame) {
        encoder.add(frame, run.row().inputs(),
                    frame == run.run_begin() ? run.row().checksum : std::nullopt);
        if (encoder.full()) {
          file.add_frames(encoder);
        }
      }
    }
  });
  file.add_frames(encoder);
}

}  // namespace

Result<void> write_incident(const std::filesystem::path& path, const Session& session,
                            const Game& game, IfExists if_exists) {
  const detail::SessionCore& core = detail::SessionCore::of(session);
  const Recorder* const recorder = Recorder::of(session);
  const std::optional<Event>& dispute = core.events.first_dispute();
  const bool in_tick = core.call == detail::SessionCore::Call::tick;
  if (in_tick || recorder == nullptr || !dispute) {
    const std::string_view cause =
        in_tick               ? "write_incident was called from inside a tick"
        : recorder != nullptr ? "no desync has been detected"
                              : "an incident needs Session::start_recording before the match";
    return Error(ErrorCode::invalid_state, "cannot write ", detail::quoted_path(path), ": ", cause);
  }
  Result<detail::File> created = detail::File::create(path, if_exists);
  if (!created) {
    return created.error();
  }

  // The frames come last, so that a file that is cut short loses the least.
  ChunkFile file(std::move(*created));
  file.add(ChunkType::header, recorder->header());
  file.add(ChunkType::incident, Incident{.frame = dispute->frame,
                                         .player = dispute->player,
                                         .local_checksum = dispute->local_checksum,
                                         .remote_checksum = dispute->remote_checksum,
                                         .session_stats = core.stats,
                                         .peer_stats = core.link_stats(dispute->player)});
  recorder->states().visit(dispute->frame, [&](const detail::KeptStates::State& kept) {
    IncidentState state{kept.identity.frame, kept.identity.checksum, kept.bytes()};
    core.whole(game).describe(state.state, state.description);
    std::erase_if(state.description.fields,
                  [&](const Field& field) { return !detail::fits(field, state.state); });
    file.add(ChunkType::state, state);
  });
  add_frames(file, *recorder, dispute->frame);
  file.add(
      ChunkType::end,
      codec::ReplayEnd{.overflowed = recorder->history() == Recorder::History::full,
                       .reason = recorder->history() == Recorder::History::growing ? core.end_reason
                                                                                   : std::nullopt});
  return file.close();
}

}  // namespace rollback
