#include "src/protocol/v2/spectate/stream_merger.hpp"

#include <algorithm>
#include <cstdint>

#include "src/basics/assert.hpp"

namespace rollback::detail {

SlotSet HostClaims::merge(codec::List<codec::Status> statuses) noexcept {
  ROLLBACK_ASSERT(statuses.size() <= claims_.size());
  SlotSet frozen;
  for (std::size_t slot = 0; slot < statuses.size(); ++slot) {
    const codec::Status status = statuses[slot];
    codec::Status& claim = claims_[slot];
    // Epochs wrap. A status from an earlier one is stale, and above all undoes no drop.
    const auto age = static_cast<std::int16_t>(claim.epoch - status.epoch);
    const bool same_drop = age == 0 && claim.disconnected && status.disconnected;
    if (age > 0 || (same_drop && status.last_frame >= claim.last_frame)) {
      continue;
    }
    // Fortress Rollback sends its present statuses, so rows up to these may still be absent ones.
    if (age != 0 || claim.disconnected) {
      maybe_absent_through_[slot] = status.last_frame;
    }
    claim = status;
    if (status.disconnected) {
      disconnected_.insert(slot);
      frozen.insert(slot);
    } else {
      disconnected_.erase(slot);
    }
  }
  return frozen;
}

SlotSet HostClaims::connected_since(Frame frame, std::size_t players) const noexcept {
  SlotSet connected;
  for (const std::size_t slot : SlotSet::first(players) - disconnected_) {
    if (frame >= first_ && maybe_absent_through_[slot].value_or(no_frame) < frame) {
      connected.insert(slot);
    }
  }
  return connected;
}

std::optional<Event> StreamMerger::add(Frame frame, const std::byte* row,
                                       const HostClaims& claims) noexcept {
  ROLLBACK_ASSERT(frame <= log_.newest() + 1 && frame <= room_through());
  if (frame < log_.oldest()) {
    return std::nullopt;
  }
  const Bytes theirs(row, log_.row_size());
  const bool first_copy = frame > log_.newest();
  if (first_copy) {
    std::ranges::copy(theirs, log_.row(log_.append()).begin());
    confirmed_present(frame) = SlotSet();
  }
  if (const Frame settled = frame - beyond_any_cut; settled >= log_.oldest()) {
    confirmed_present(settled) =
        confirmed_present(settled) | claims.connected_since(settled, log_.players());
    check_drops(settled);
  }
  SlotSet absent;
  for (const std::size_t slot : claims.disconnected()) {
    if (claims.freeze_frame(slot) < frame) {
      absent.insert(slot);
    }
  }
  // Hosts that each have a slot disconnected that the other has not have dropped each other.
  bool split = !(absent - log_.absent(frame)).empty() && !(log_.absent(frame) - absent).empty();
  // A host that was dropped may have streamed a few frames beyond its cut. That can be mended,
  // unless they have been played.
  for (const std::size_t slot : absent - log_.absent(frame)) {
    if (frame > played_) {
      std::ranges::copy(theirs.subspan(slot * log_.input_size(), log_.input_size()),
                        log_.input(frame, slot).begin());
    }
    mark_absent(frame, slot, claims.freeze_frame(slot));
    split = split || frame <= played_;
  }
  // What is streamed for a disconnected slot does not count: this may be the dropped host, late.
  for (const std::size_t slot : SlotSet::first(log_.players()) - log_.absent(frame)) {
    split =
        split || !std::ranges::equal(log_.input(frame, slot),
                                     theirs.subspan(slot * log_.input_size(), log_.input_size()));
  }
  if (split) {
    return Event{.kind = EventKind::desync_detected,
                 .frame = frame,
                 .local_checksum = checksum_of(log_.row(frame)),
                 .remote_checksum = checksum_of(theirs),
                 .count = 1};
  }
  return false_drop_;
}

void StreamMerger::freeze(std::size_t slot, Frame freeze_frame, Frame last) noexcept {
  for (Frame frame = std::max(freeze_frame, played_); frame < last;) {
    mark_absent(++frame, slot, freeze_frame);
  }
}

void StreamMerger::mark_absent(Frame frame, std::size_t slot, Frame freeze_frame) noexcept {
  ROLLBACK_ASSERT(freeze_frame < frame);
  if (frame <= played_) {
    return;
  }
  log_.absent(frame).insert(slot);
  if (freeze_frame >= log_.oldest()) {
    std::ranges::copy(log_.input(freeze_frame, slot), log_.input(frame, slot).begin());
  }
  check_drops(frame);
}

// The other host's row is gone by now, so the event has no checksums.
void StreamMerger::check_drops(Frame frame) noexcept {
  if (!false_drop_ && !(log_.absent(frame) & confirmed_present(frame)).empty()) {
    false_drop_ = Event{.kind = EventKind::desync_detected, .frame = frame, .count = 1};
  }
}

}  // namespace rollback::detail
