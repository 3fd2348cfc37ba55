#include <algorithm>
#include <array>
#include <new>
#include <system_error>

#include <rollback/replay.hpp>

#include "src/basics/assert.hpp"
#include "src/basics/printable.hpp"
#include "src/basics/shared.hpp"
#include "src/replay/file.hpp"
#include "src/replay/replay_contents.hpp"
#include "src/timeline/tracked_game.hpp"

namespace rollback {
namespace {

using detail::ReplayContents;
using SharedContents = std::shared_ptr<const ReplayContents>;

Error out_of_memory(std::uintmax_t size, std::string_view name) noexcept {
  return Error(ErrorCode::out_of_memory, "not enough memory for the ", size, " bytes of ", name);
}

// An incident's states grow with the file, in standard containers, which fail only by throwing.
Result<void> try_index(Bytes file, std::string_view name, ReplayContents& contents) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  try {
    return detail::index_replay(file, name, contents);
  } catch (const std::bad_alloc&) {
    return out_of_memory(file.size(), name);
  }
#else
  return detail::index_replay(file, name, contents);
#endif
}

// `read_rest` fills a buffer with what follows the `opening`, and returns how much there was.
template <class ReadRest>
Result<SharedContents> load(Bytes opening, std::uintmax_t size, std::string_view name,
                            const ReadRest& read_rest) {
  if (const Result<void> checked = detail::check_opening(opening, size, name); !checked) {
    return checked.error();
  }
  const auto contents = detail::try_make_shared<ReplayContents>();
  if (contents == nullptr) {
    return out_of_memory(size, name);
  }
  const std::span<std::byte> file =
      contents->arena.take<std::byte>(std::max(static_cast<std::size_t>(size), opening.size()));
  if (contents->arena.failed()) {
    return out_of_memory(size, name);
  }
  std::ranges::copy(opening, file.begin());
  const Result<std::size_t> rest = read_rest(file.subspan(opening.size()));
  if (!rest) {
    return rest.error();
  }
  if (const Result<void> indexed = try_index(file.first(opening.size() + *rest), name, *contents);
      !indexed) {
    return indexed.error();
  }
  if (contents->lacks_memory()) {
    return out_of_memory(size, name);
  }
  return SharedContents(contents);
}

}  // namespace

std::string_view to_string(ReplayCondition value) noexcept {
  switch (value) {
    case ReplayCondition::complete:
      return "complete";
    case ReplayCondition::unclosed:
      return "unclosed";
    case ReplayCondition::truncated:
      return "truncated";
    case ReplayCondition::damaged:
      return "damaged";
    case ReplayCondition::overflowed:
      return "overflowed";
  }
  return "unknown";
}

Result<Replay> Replay::open(const std::filesystem::path& path) {
  const detail::Quoted name = detail::quoted_path(path);
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  // Opening a pipe or a device could wait for ever.
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    return Error(ErrorCode::not_a_replay, name,
                 std::filesystem::is_directory(status) ? " is a directory, not a replay"
                                                       : " is not a regular file");
  }
  Result<detail::File> file = detail::File::open(path);
  if (!file) {
    return file.error();
  }
  const std::uintmax_t size = std::filesystem::file_size(path, failure);
  if (failure) {
    return Error(ErrorCode::system_error, "cannot read ", name, ": ", failure.message());
  }
  std::array<std::byte, codec::replay_preamble_size> opening{};
  const Result<std::size_t> count = file->read(opening);
  if (!count) {
    return count.error();
  }
  Result<SharedContents> contents =
      load(Bytes(opening).first(*count), size, name,
           [&](std::span<std::byte> rest) { return file->read(rest); });
  if (!contents) {
    return contents.error();
  }
  return Replay(std::move(*contents));
}

Result<Replay> Replay::parse(Bytes bytes) {
  const Bytes opening = bytes.first(std::min(bytes.size(), codec::replay_preamble_size));
  Result<SharedContents> contents =
      load(opening, bytes.size(), "the data", [&](std::span<std::byte> rest) {
        std::ranges::copy(bytes.subspan(opening.size()), rest.begin());
        return Result<std::size_t>(rest.size());
      });
  if (!contents) {
    return contents.error();
  }
  return Replay(std::move(*contents));
}

const ReplayInfo& Replay::info() const noexcept {
  return contents_->info;
}

std::string Replay::problem() const {
  const std::string offset = std::to_string(info().readable_size);
  const std::string loss =
      ", so anything from frame " + std::to_string(contents_->end_frame()) + " on is missing.";
  switch (info().condition) {
    case ReplayCondition::complete:
      break;
    case ReplayCondition::unclosed:
      return "The recording was never closed" + loss;
    case ReplayCondition::truncated:
      return "The file is truncated within the chunk at byte " + offset + loss;
    case ReplayCondition::damaged:
      return "The file is damaged in the chunk at byte " + offset + loss;
    case ReplayCondition::overflowed:
      return "The recording overflowed the room that it had" + loss;
  }
  return {};
}

std::optional<ReplayFrame> Replay::frame(Frame number) const noexcept {
  if (number < info().first_frame || number >= contents_->end_frame()) {
    return std::nullopt;
  }
  const std::span chunks = contents_->chunks.items();
  const auto after =
      std::ranges::upper_bound(chunks, number, {}, &ReplayContents::FramesChunk::first_frame);
  ROLLBACK_ASSERT(after != chunks.begin());
  codec::FramesDecoder run(contents_->shape(), std::prev(after)->payload);
  while (run.next() && run.run_end() <= number) {
  }
  ReplayFrame found = run.row();
  if (number != run.run_begin()) {
    found.checksum.reset();
  }
  return found;
}

std::span<const FrameChecksum> Replay::checksums() const noexcept {
  return contents_->checksums.items();
}

std::span<const ReplayNote> Replay::notes() const noexcept {
  return contents_->notes.items();
}

std::span<const ReplayState> Replay::repairs() const noexcept {
  return contents_->repairs.items();
}

std::span<const ReplayState> Replay::keyframes() const noexcept {
  return contents_->keyframes.items();
}

const Incident* Replay::incident() const noexcept {
  return contents_->incident ? &*contents_->incident : nullptr;
}

Result<void> Replay::check_game(const Config& config, int player_count) const {
  const Config& recorded = info().config;
  if (recorded.content_id != config.content_id) {
    return Error(ErrorCode::wrong_game,
                 "the replay is from another game, or another version: its content id is ",
                 detail::Quoted::start_of(recorded.content_id, 96), ", and this game's is ",
                 detail::Quoted::start_of(config.content_id, 96));
  }
  if (recorded.input_size != config.input_size) {
    return Error(ErrorCode::wrong_game, "the replay is from another game: its inputs have ",
                 recorded.input_size, " bytes, and this game's have ", config.input_size);
  }
  if (info().player_count != player_count) {
    return Error(ErrorCode::wrong_game, "the replay is from another game or mode: it has ",
                 info().player_count, info().player_count == 1 ? " player" : " players",
                 ", and this game expects ", player_count);
  }
  // Nothing else tells two games without a content id apart.
  const std::size_t state_size =
      config.max_state_size + detail::StateLayout::of(config).prefix_size();
  if (config.content_id.empty() && recorded.max_state_size != state_size) {
    return Error(ErrorCode::wrong_game,
                 "the replay is from another game, or another version: neither has a content id, "
                 "its max_state_size is ",
                 recorded.max_state_size, ", and this game's is ", state_size);
  }
  return {};
}

}  // namespace rollback
