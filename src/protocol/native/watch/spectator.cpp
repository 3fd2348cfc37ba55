// What a spectator and its hosts tell each other.

#include "src/protocol/native/watch/spectator.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace rollback::detail::watch {

Result<std::unique_ptr<SpectatorProtocol>> NativeSpectator::create(
    const SpectatorParts& parts) noexcept {
  if (const Result<void> checked = check_hosts(parts); !checked) {
    return checked.error();
  }
  return std::unique_ptr<SpectatorProtocol>(new (std::nothrow) NativeSpectator(parts));
}

NativeSpectator::NativeSpectator(const SpectatorParts& parts) noexcept
    : V2Spectator(parts),
      live_(parts.start_live),
      needs_voucher_(states_have_checksums(parts.config)),
      hosts_repair_(parts.config.on_desync == OnDesync::repair),
      checksum_interval_(parts.config.checksum_interval),
      load_timeout_(parts.config.load_timeout),
      sources_(parts.arena.take<Source>(
          hosts().size(), [&](std::size_t) { return Source{DesyncDetector(checksum_interval_)}; })),
      shelf_(parts.arena, parts.config.max_state_size),
      borrower_(parts.arena, shelf_, parts.config.zstd, context().frame_time, parts.stats) {
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    sources_[host].channel.offer(hosts()[host].link);
  }
}

SpectatorProtocol::Stream NativeSpectator::receive(Duration now) noexcept {
  V2Spectator::receive(now);
  steer();
  Stream result = stream();
  result.started = started();
  result.from_origin = from_origin_;
  result.checksum = std::exchange(fresh_checksum_, std::nullopt);
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    result.checks = result.checks || sources_[host].channel.heard();
    const Notice* notice = notice_of(host);
    result.newest = std::max(result.newest, notice != nullptr ? notice->newest : no_frame);
  }
  return result;
}

int NativeSpectator::buffered() const noexcept {
  const int frames = merger().buffered();
  return next_repair_ ? std::min(frames, *next_repair_ - 1 - merger().played()) : frames;
}

void NativeSpectator::check(const StateChecksum& own) noexcept {
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    sources_[host].detector.add_own(own, hosts()[host].link.outbox());
  }
}

bool NativeSpectator::wants_stream(std::size_t from, Frame start) noexcept {
  Source& source = sources_[from];
  if (source.channel.native(hosts()[from].link)) {
    return start == source.channel.ours().start;
  }
  source.streams_unasked = true;
  if (stage_ == Stage::choosing && !live_) {
    start_at(0);
  }
  return started();
}

std::optional<RejectReason> NativeSpectator::take(std::size_t from,
                                                  const codec::Message& message) noexcept {
  sources_[from].channel.overhear(message);
  return V2Spectator::take(from, message);
}

bool NativeSpectator::take_foreign(std::size_t from, Bytes datagram) noexcept {
  if (!codec::native::is_control(datagram) || !sources_[from].channel.offered()) {
    return false;
  }
  Control message;
  if (const auto reason = admit_native(hosts()[from].link, datagram, message)) {
    count(reason);
  } else if (const auto* piece = std::get_if<Piece>(&message.body)) {
    count(borrower_.take(from, *piece, now()));
  } else if (const auto* notice = std::get_if<Notice>(&message.body)) {
    take_notice(from, *notice);
  } else {
    count(RejectReason::unexpected_message);
  }
  return true;
}

void NativeSpectator::take_notice(std::size_t from, const Notice& notice) noexcept {
  Source& source = sources_[from];
  source.channel.take(notice);
  // The handshake does not compare the intervals, so ours may be another.
  const std::optional<Proof>& proof = notice.check;
  if (proof && proof->frame != source.checked && proof->frame > 0 && checksum_interval_ > 0 &&
      proof->frame % checksum_interval_ == 0) {
    source.checked = proof->frame;
    fresh_checksum_ = {proof->checksum, proof->frame};
    source.detector.add_peers(*fresh_checksum_, hosts()[from].link.outbox());
  }
}

void NativeSpectator::steer() noexcept {
  if (stage_ == Stage::choosing) {
    choose_start();
  }
  if (started()) {
    lose_hosts_out_of_reach();
    follow_repairs();
  }
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    if (sources_[host].channel.native(hosts()[host].link)) {
      tell(host);
    }
  }
  context().socket->flush();
}

// A host that began later is of use only once another has brought us that far.
void NativeSpectator::lose_hosts_out_of_reach() noexcept {
  for (std::size_t host = 0; host < sources_.size(); ++host) {
    const Notice* notice = notice_of(host);
    if (!hosts()[host].lost &&
        (notice == nullptr || notice->oldest <= merger().log().newest() + 1)) {
      return;
    }
  }
  for (Host& host : hosts()) {
    if (!host.lost) {
      lose(host, EndReason::incompatible);
    }
  }
}

void NativeSpectator::tell(std::size_t host) noexcept {
  auto& channel = sources_[host].channel;
  Link& link = hosts()[host].link;
  Watch watch{.live = live_,
              .start = channel.ours().start,
              .settled = settled_,
              .doubted = started() ? no_frame : doubted_,
              .earliest = started() ? 0 : earliest_from(host)};
  const Frame next = merger().log().newest() + 1;
  const Frame oldest = channel.theirs().oldest;
  if (started() && !link.receiver().started() &&
      (watch.start == no_frame || (watch.start < oldest && next >= oldest))) {
    // After a split, only frames that both hosts have sent show that they differ.
    watch.start = hosts()[host].first = std::max(
        {next - StreamMerger::beyond_any_cut, merger().log().first(), std::min(oldest, next)});
  }
  const bool urgent = watch != channel.ours() || !link.receiver().started();
  channel.say(watch);
  if (const std::optional<Watch> due = channel.next(link, urgent)) {
    send_native(link, *due);
  }
}

const Notice* NativeSpectator::notice_of(std::size_t host) const noexcept {
  const auto& channel = sources_[host].channel;
  return channel.native(hosts()[host].link) && channel.heard() ? &channel.theirs() : nullptr;
}

}  // namespace rollback::detail::watch
