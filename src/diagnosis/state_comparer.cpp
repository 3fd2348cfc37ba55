#include "src/diagnosis/state_comparer.hpp"

#include <algorithm>
#include <cstring>

#include "src/diagnosis/field_values.hpp"

namespace rollback::detail {
namespace {

constexpr std::size_t max_reported_ranges = 64;

// Differing bytes share a range if at most `gap` equal ones lie between them. It stops at one range
// too many.
std::vector<Field> differing_ranges(Bytes first, Bytes second, std::size_t gap) {
  std::vector<Field> ranges;
  const std::size_t shared = std::min(first.size(), second.size());
  const std::size_t longest = std::max(first.size(), second.size());
  for (std::size_t offset = 0; offset < longest && ranges.size() <= max_reported_ranges; ++offset) {
    if (offset < shared && first[offset] == second[offset]) {
      continue;
    }
    if (ranges.empty() || offset - ranges.back().offset - ranges.back().size > gap) {
      ranges.push_back({.name = {}, .offset = offset});
    }
    ranges.back().size = offset + 1 - ranges.back().offset;
  }
  return ranges;
}

}  // namespace

Result<void> StateComparer::check(std::span<const Field> ignored,
                                  std::size_t max_state_size) noexcept {
  for (const Field& field : ignored) {
    if (field.size == 0 || field.count == 0 || field.offset > max_state_size ||
        field.count > (max_state_size - field.offset) / field.size) {
      return Error(ErrorCode::invalid_config, "the ignored range ", field.name,
                   field.name.empty() ? "" : " ", "at byte ", field.offset,
                   " is empty, or does not lie within Config::max_state_size");
    }
  }
  return check_count(ignored.size());
}

StateComparer::StateComparer(Arena& arena, const SyncTestConfig& checks) noexcept
    : ignored_(arena.take<Range>(checks.ignored.size(),
                                 [&](std::size_t index) {
                                   const Field& field = checks.ignored[index];
                                   return Range{field.offset,
                                                field.offset + (field.size * field.count)};
                                 })),
      use_checksum_(checks.use_checksum) {}

bool StateComparer::same(const Game& game, Bytes first, std::span<std::byte> second) const {
  const std::size_t shared = std::min(first.size(), second.size());
  for (const Range& range : ignored_) {
    if (range.begin < shared) {
      std::memcpy(&second[range.begin], &first[range.begin],
                  std::min(range.end, shared) - range.begin);
    }
  }
  const bool identical = first.size() == second.size() &&
                         (shared == 0 || std::memcmp(first.data(), second.data(), shared) == 0);
  return identical || (use_checksum_ && game.checksum(first) == game.checksum(second));
}

bool StateComparer::counts(const Game& game, Bytes state, std::size_t offset,
                           std::span<std::byte> scratch) const {
  const std::span<std::byte> changed = scratch.first(state.size());
  std::ranges::copy(state, changed.begin());
  changed[offset] ^= std::byte{0x10};
  // The game's checksum may rely on what is_valid has checked.
  return !ignores(offset) && (!game.is_valid(changed) || !same(game, state, changed));
}

bool StateComparer::ignores(std::size_t offset) const noexcept {
  return std::ranges::any_of(
      ignored_, [&](const Range& range) { return offset >= range.begin && offset < range.end; });
}

SyncFailure failure_between(const Game& game, SyncFault fault, Frame frame, Bytes first,
                            Bytes second) {
  StateDescription first_description;
  StateDescription second_description;
  game.describe(first, first_description);
  game.describe(second, second_description);
  SyncFailure failure{
      .fault = fault,
      .frame = frame,
      .differences = compare_states(first, first_description, second, second_description),
      .ranges = differing_ranges(first, second, 0),
      .checksums_agree = game.checksum(first) == game.checksum(second)};
  for (std::size_t gap = 1; failure.ranges.size() > max_reported_ranges; gap *= 2) {
    failure.ranges = differing_ranges(first, second, gap);
  }
  for (Field& range : failure.ranges) {
    range.name = range_name(range.offset, range.size);
  }
  return failure;
}

}  // namespace rollback::detail
