#include "src/timeline/tracked_game.hpp"

#include <algorithm>
#include <cstring>

#include <rollback/state_description.hpp>

#include "src/basics/assert.hpp"

namespace rollback::detail {

StateLayout StateLayout::of(const Config& config, bool loaded) noexcept {
  if (config.memory == nullptr) {
    return {};
  }
  StateLayout layout{.region = &Region::of(*config.memory)};
  layout.travels = layout.region->portable() &&
                   layout.prefix_size() + config.max_state_size <= limits::max_state_size;
  layout.whole = layout.travels || loaded;
  return layout;
}

void StateLayout::copy_region_to(std::span<std::byte> state) const noexcept {
  std::fill_n(std::ranges::copy(region->bytes(), state.begin()).out, padding(), std::byte{0});
}

std::optional<Config> StateLayout::widen(const Config& config) const {
  if (region == nullptr) {
    return std::nullopt;
  }
  Config wide = config;
  wide.max_state_size += prefix_size();
  wide.memory = nullptr;
  return wide;
}

std::size_t TrackedGame::save(std::span<std::byte> buffer) {
  const Region& region = *layout_.region;
  const std::size_t size = rest_->save(buffer.subspan(layout_.prefix_size()));
  if (layout_.whole) {
    layout_.copy_region_to(buffer);
  } else {
    std::ranges::copy(little_endian(region.portable() ? sum_of_pages(region.bytes()) : Checksum()),
                      buffer.begin());
  }
  return size > buffer.size() ? size : layout_.prefix_size() + size;
}

// Only the pages that differ are written, so that the others need not be saved again.
void TrackedGame::load(Bytes state) {
  ROLLBACK_ASSERT(layout_.whole && state.size() >= layout_.prefix_size());
  const std::span<std::byte> region = layout_.region->bytes();
  for (std::size_t page = 0; page < pages_in(region.size()); ++page) {
    const std::span<std::byte> to = page_of(region, page);
    const Bytes from = page_of(state.first(region.size()), page);
    if (std::memcmp(to.data(), from.data(), to.size()) != 0) {
      layout_.region->mark(to);
      std::ranges::copy(from, to.begin());
    }
  }
  rest_->load(rest_of(state));
}

void TrackedGame::advance(const Step& step) {
  if (!audited_.empty() && !std::exchange(audit_begun_, true)) {
    std::ranges::copy(layout_.region->bytes(), audited_.begin());
    layout_.region->take_marks();
  } else if (!audited_.empty()) {
    // A mark of load's must not cover for a write in this frame.
    audit(step.frame);
  }
  rest_->advance(step);
  if (!audited_.empty()) {
    audit(step.frame);
  }
}

void TrackedGame::audit(Frame frame) noexcept {
  const Bytes region = layout_.region->bytes();
  const std::span<const std::uint64_t> marks = layout_.region->take_marks();
  for (std::size_t page = 0; page < pages_in(region.size()); ++page) {
    const Bytes now = page_of(region, page);
    const std::span<std::byte> before = page_of(audited_, page);
    if (std::memcmp(now.data(), before.data(), now.size()) == 0) {
      continue;
    }
    if (((marks[page / 64] >> (page % 64)) & 1U) == 0 && !unmarked_write_) {
      const auto first = std::ranges::mismatch(now, before).in1;
      unmarked_write_ = {frame, (page * page_size) + static_cast<std::size_t>(first - now.begin())};
    }
    std::ranges::copy(now, before.begin());
  }
}

Checksum TrackedGame::checksum(Bytes state) const {
  const Bytes prefix = state.first(std::min(state.size(), layout_.prefix_size()));
  Checksum sum;
  if (layout_.whole && layout_.region->portable()) {
    sum = sum_of_pages(region_of(state));
  }
  for (std::size_t index = 0; !layout_.whole && index < prefix.size(); ++index) {
    (index < 8 ? sum.low : sum.high) |= std::to_integer<std::uint64_t>(prefix[index])
                                        << (8 * (index % 8));
  }
  return checksum(sum, rest_of(state));
}

Checksum TrackedGame::checksum(const Checksum& sum, Bytes rest) const {
  return checksum_of_pair(sum, rest_->checksum(rest));
}

bool TrackedGame::is_valid(Bytes state) const {
  if (!layout_.travels || state.size() < layout_.prefix_size()) {
    return false;
  }
  // The checksum leaves the zeros out, but a signature does not.
  const Bytes zeros = state.first(layout_.prefix_size()).last(layout_.padding());
  return std::ranges::all_of(zeros, [](std::byte value) { return value == std::byte{0}; }) &&
         rest_->is_valid(rest_of(state)) && rest_->is_valid_memory(region_of(state));
}

void TrackedGame::describe(Bytes state, StateDescription& description) const {
  if (state.size() < layout_.prefix_size()) {
    return;
  }
  rest_->describe(rest_of(state), description);
  for (Field& field : description.fields) {
    field.offset += layout_.prefix_size();
  }
  if (layout_.whole) {
    rest_->describe_memory(region_of(state), description);
  } else {
    description.fields.push_back({.name = "the hash of Config::memory", .size = sizeof(Checksum)});
  }
}

Bytes TrackedGame::region_of(Bytes state) const noexcept {
  return state.first(std::min(state.size(), layout_.region->bytes().size()));
}

Bytes TrackedGame::rest_of(Bytes state) const noexcept {
  return state.subspan(std::min(state.size(), layout_.prefix_size()));
}

}  // namespace rollback::detail
