#include "src/protocol/desync_detector.hpp"

#include <algorithm>

#include "src/basics/assert.hpp"

namespace rollback::detail {
namespace {

constexpr std::uint64_t mismatches_until_warning = 10;

}  // namespace

void DesyncDetector::add_own(const StateChecksum& report, PeerPort& port) noexcept {
  ROLLBACK_ASSERT(interval_ > 0 && report.frame > 0 && report.frame % interval_ == 0);
  add(report, &Pair::own, port);
}

std::optional<RejectReason> DesyncDetector::check_peers(Frame frame,
                                                        Frame newest_sent) const noexcept {
  if (interval_ == 0) {
    return RejectReason::unexpected_message;
  }
  if (frame <= 0 || frame % interval_ != 0 || frame - 1 > newest_sent) {
    return RejectReason::bad_frame;
  }
  return std::nullopt;
}

void DesyncDetector::add_peers(const StateChecksum& report, PeerPort& port) noexcept {
  add(report, &Pair::peers, port);
}

std::optional<StateChecksum> DesyncDetector::own_through(Frame last) const noexcept {
  if (interval_ == 0) {
    return std::nullopt;
  }
  const Pair& pair = pairs_[place_of(last)];
  if (pair.frame != last - (last % interval_) || !pair.own) {
    return std::nullopt;
  }
  return StateChecksum{*pair.own, pair.frame};
}

bool DesyncDetector::awaits_peer(Frame last) const noexcept {
  return own_through(last) && !pairs_[place_of(last)].peers;
}

std::optional<StateChecksum> DesyncDetector::dispute_to_repeat() noexcept {
  if (repeats_left_ == 0) {
    return std::nullopt;
  }
  --repeats_left_;
  return dispute_;
}

std::size_t DesyncDetector::place_of(Frame frame) const noexcept {
  ROLLBACK_ASSERT(interval_ > 0 && frame >= 0);
  return static_cast<std::size_t>(frame / interval_) % pairs_.size();
}

void DesyncDetector::add(const StateChecksum& report, std::optional<Checksum> Pair::* half,
                         PeerPort& port) noexcept {
  Pair& pair = pairs_[place_of(report.frame)];
  if (pair.frame < report.frame) {
    pair = {.frame = report.frame};
  }
  if (pair.frame != report.frame || pair.*half) {
    return;
  }
  pair.*half = report.checksum;
  if (!pair.own || !pair.peers) {
    return;
  }
  ++port.stats().checksums_compared;
  if (*pair.own == *pair.peers) {
    origin_ = {};
    return;
  }
  const bool began_apart =
      !dispute_ && origin_.own && origin_.peers && origin_.own != origin_.peers;
  const Pair& named = began_apart ? origin_ : pair;
  newest_mismatch_ = std::max(newest_mismatch_, pair.frame);
  const std::uint64_t count = ++port.stats().checksum_mismatches;
  port.raise({.kind = EventKind::desync_detected,
              .frame = named.frame,
              .local_checksum = named.own.value_or(Checksum()),
              .remote_checksum = named.peers.value_or(Checksum()),
              .count = count});
  if (count == 1) {
    dispute_ = {.checksum = *pair.own, .frame = pair.frame};
    repeats_left_ = dispute_repeats;
  } else if (count == mismatches_until_warning) {
    port.raise({.kind = EventKind::desync_warning, .frame = pair.frame, .count = count});
  }
}

}  // namespace rollback::detail
