#include "src/protocol/native/watch/audience.hpp"

#include <algorithm>
#include <array>
#include <new>

namespace rollback::detail::watch {
namespace {

// Notice::oldest moves in such steps, so that it is seldom news.
constexpr Frame oldest_step = 64;

// A checksum leaves about when its frame does.
constexpr Frame checksum_lead = 64;

// An offer that nobody fetches is replaced by a newer one.
constexpr Duration offer_stands_for = std::chrono::seconds(2);

constexpr int notices_in_a_turn = 8;

constexpr Frame margin_of(const Config& config) noexcept {
  return (5 * config.fps) + oldest_step;
}

}  // namespace

Result<std::unique_ptr<Audience>> NativeAudience::create(const AudienceParts& host) noexcept {
  const Result<Reach> kept = reach_of(host);
  if (!kept) {
    return kept.error();
  }
  if (host.config.max_spectators == 0) {
    return std::unique_ptr<Audience>();
  }
  const Archive::Plan plan(host.config, kept->delay);
  std::unique_ptr<NativeAudience> audience(new (std::nothrow) NativeAudience(host, *kept, plan));
  if (!audience || audience->arena().failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a Config::spectator_history of ",
                 kept->history, " frames and ",
                 plan.recent_shelves + plan.repair_shelves + plan.origin_shelves,
                 " states of Config::max_state_size");
  }
  return std::unique_ptr<Audience>(std::move(audience));
}

// However short the history, the frames after a state outlast its download.
NativeAudience::NativeAudience(const AudienceParts& host, Reach kept,
                               const Archive::Plan& plan) noexcept
    : V2Audience(host,
                 {std::max(kept.history, plan.spacing + plan.patience) + margin_of(host.config),
                  kept.delay}),
      promised_(kept.history + kept.delay),
      margin_(margin_of(host.config)),
      relays_(host.relays),
      beginning_(host.may_begin_with_state ? Beginning::unknown : Beginning::zero),
      archive_(arena(), host.config, plan, log().capacity()),
      lender_(arena(), archive_.shelves(), seats().size(), host.config.zstd),
      guests_(arena().take<Guest>(seats().size())) {}

void NativeAudience::begin_with(const FinalState& origin) noexcept {
  beginning_ = Beginning::later;
  log().begin_at(origin.frame);
  archive_.keep_origin(origin);
}

void NativeAudience::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  if (beginning_ == Beginning::unknown) {
    beginning_ = confirmed.frame == 0 ? Beginning::zero : Beginning::later;
    log().begin_at(confirmed.frame);
  }
  V2Audience::on_confirmed(confirmed);
  if (!confirmed.checksum) {
    return;
  }
  if (!relays_) {
    archive_.keep_checksum({confirmed.frame, *confirmed.checksum});
  }
  if (archive_.plan().at_checksums && confirmed.frame % archive_.plan().step == 0) {
    keep(FinalState{confirmed.frame, confirmed.state, *confirmed.checksum});
  }
}

bool NativeAudience::lacks_state() const noexcept {
  return !archive_.plan().at_checksums && log().newest() > log().first() &&
         log().newest() >= next_request_ && archive_.is_due(log().newest());
}

void NativeAudience::keep(const std::optional<FinalState>& state) noexcept {
  if (!state) {
    next_request_ = log().newest() + archive_.plan().step;
  }
  if (!state || !archive_.is_due(state->frame) || state->frame <= 0) {
    return;
  }
  std::array<Frame, limits::max_spectators> lent{};
  for (const Seat& seat : seats()) {
    const std::optional<Label>& offer = guests_[index_of(seat)].channel.ours().offer;
    lent[index_of(seat)] = seat.taken && offer ? offer->frame : no_frame;
  }
  archive_.keep(*state, released(), lent);
}

void NativeAudience::repair(const FinalState& state) noexcept {
  archive_.keep_repair(state);
}

void NativeAudience::pass_on(Frame frame, const Checksum& checksum) noexcept {
  archive_.keep_checksum({frame, checksum});
}

void NativeAudience::welcome(Seat& seat) noexcept {
  Guest& guest = guests_[index_of(seat)];
  guest = {.waited_since = context().now};
  guest.channel.offer(seat.link);
  seat.service.streams = false;
  lender_.forget(index_of(seat));
}

void NativeAudience::overhear(Seat& seat, const codec::Message& message) noexcept {
  guests_[index_of(seat)].channel.overhear(message);
}

void NativeAudience::deliver(const Address& from, Bytes datagram) noexcept {
  Seat* seat = codec::native::is_control(datagram) ? seat_of(from) : nullptr;
  if (seat == nullptr || !guests_[index_of(*seat)].channel.offered()) {
    V2Audience::deliver(from, datagram);
    return;
  }
  context().update_time();
  Control message;
  const std::optional<RejectReason> reason = admit_native(seat->link, datagram, message);
  count_rejected(reason ? reason : take_native(*seat, message));
}

std::optional<RejectReason> NativeAudience::take_native(Seat& seat,
                                                        const Control& message) noexcept {
  Guest& guest = guests_[index_of(seat)];
  if (const auto* watch = std::get_if<Watch>(&message.body)) {
    guest.channel.take(*watch);
    return std::nullopt;
  }
  const auto* fetch = std::get_if<Fetch>(&message.body);
  if (fetch == nullptr) {
    return RejectReason::unexpected_message;
  }
  // The shelves also hold states that the broadcast delay has not released.
  const Notice& notice = guest.channel.ours();
  const bool for_offer = notice.offer && fetch->is_for(*notice.offer);
  const bool for_repair = notice.repair && fetch->is_for(*notice.repair);
  if (!for_offer && !for_repair) {
    return RejectReason::bad_frame;
  }
  guest.fetched = guest.fetched || for_offer;
  lender_.take(index_of(seat), *fetch, seat.link.outbox().datagram_limit());
  return std::nullopt;
}

void NativeAudience::serve(std::optional<EndReason> ending, bool congested) noexcept {
  context().update_time();
  for (Seat& seat : seats()) {
    Guest& guest = guests_[index_of(seat)];
    if (!seat.taken || !seat.link.running()) {
      guest.waited_since = context().now;
    } else if (!guest.channel.native(seat.link)) {
      attend_plain(seat, guest);
    } else if (guest.has_feed) {
      attend_watcher(seat, guest);
    } else {
      attend_newcomer(seat, guest);
    }
  }
  send_notices();
  V2Audience::serve(ending, congested);
  lend(congested);
}

// Until its request has come, a spectator is taken for one that has only v2.
void NativeAudience::attend_plain(Seat& seat, Guest& guest) noexcept {
  Service& service = seat.service;
  if (!service.streams && beginning_ == Beginning::zero && has_beginning()) {
    stream_from(seat, 0);
  }
  const bool certain = guest.channel.plain(seat.link) ||
                       context().now - guest.waited_since >= context().disconnect_timeout;
  if (!service.streams) {
    service.refusal = beginning_ == Beginning::unknown ? ending()
                      : certain                        ? std::optional(EndReason::incompatible)
                                                       : std::nullopt;
    return;
  }
  const std::optional<Label> repair = archive_.repair_after(0);
  const Frame stop = archive_.lost_repair() != no_frame ? archive_.lost_repair()
                     : repair                           ? repair->frame
                                                        : no_frame;
  if (stop == no_frame) {
    return;
  }
  service.limit = std::min(service.limit, stop - 1);
  service.may_end = false;
  if (seat.feed.acknowledged() >= service.limit && seat.feed.drained(context().now)) {
    service.refusal = EndReason::desynced;
  }
}

void NativeAudience::attend_newcomer(Seat& seat, Guest& guest) noexcept {
  const Watch& watch = guest.channel.theirs();
  const bool begun = beginning_ != Beginning::unknown;
  seat.service = {.streams = false};
  Notice notice = guest.channel.ours();
  notice.oldest = begun ? oldest_start() : no_frame;
  notice.from_zero = beginning_ == Beginning::zero && has_beginning();
  renew_offer(guest, notice);
  answer(watch, notice);
  guest.channel.say(notice);

  if (begun && watch.start >= notice.oldest && watch.start <= log().newest() + 1) {
    guest.has_feed = true;
    guest.waited_since = context().now;
    stream_from(seat, watch.start);
    seat.feed.trust_flow_control();
    if (guest.fetched) {
      seat.feed.start_with(seat.link.outbox().datagram_limit());
    }
    attend_watcher(seat, guest);
    return;
  }
  const bool has_nothing = !notice.from_zero && !notice.offer && watch.start == no_frame;
  // No offer is made before a Watch has come, and that wait is not our doing.
  if ((has_nothing && guest.channel.heard() && !guest.too_early) || !begun) {
    guest.waited_since = context().now;
  }
  if (ending() && released() == log().newest() && (has_nothing || watch.start != no_frame)) {
    seat.service.refusal = ending();
  } else if (context().now - guest.waited_since >= load_timeout()) {
    seat.service.refusal = EndReason::stalled;
  }
}

// An offer stands while it is being fetched, as long as the state and its frames are kept.
void NativeAudience::renew_offer(Guest& guest, Notice& notice) noexcept {
  const Watch& watch = guest.channel.theirs();
  const std::optional<Label> origin = archive_.origin();
  std::optional<Label>& offer = notice.offer;
  guest.too_early = false;
  if (!guest.channel.heard() || watch.start != no_frame || (notice.from_zero && !watch.live)) {
    offer.reset();
  } else if (!offer || !lasts(offer->frame) || offer->frame < watch.earliest ||
             (offer != origin && offer != archive_.recent_through(offer->frame)) ||
             (!guest.fetched && context().now - guest.offered_at >= offer_stands_for)) {
    offer = archive_.recent_through(newest_state());
    if (origin && origin->frame <= released() + 1 &&
        (!offer || (!watch.live && has_beginning() && origin->frame >= watch.earliest))) {
      offer = origin;
    }
    guest.too_early = offer && offer->frame < watch.earliest;
    if (guest.too_early || (offer && !lasts(offer->frame))) {
      offer.reset();
    }
    guest.fetched = false;
    guest.offered_at = context().now;
  }
  notice.offers_origin = offer && offer == origin;
}

void NativeAudience::answer(const Watch& watch, Notice& notice) const noexcept {
  notice.repair = watch.settled != no_frame ? archive_.repair_after(watch.settled) : std::nullopt;
  if (notice.repair && notice.repair->frame > released() + 1) {
    notice.repair.reset();
  }
  notice.voucher.reset();
  if (watch.doubted == no_frame || watch.doubted > released() + 1) {
    return;
  }
  // A relay may have missed the players' checksum, and the origin has none.
  for (const std::optional<Label>& label :
       {archive_.origin(), archive_.recent_through(watch.doubted)}) {
    if (label && label->frame == watch.doubted) {
      notice.voucher = {label->frame, label->checksum};
    }
  }
  if (const auto proof = archive_.checksum_through(watch.doubted);
      proof && proof->frame == watch.doubted) {
    notice.voucher = proof;
  }
}

void NativeAudience::attend_watcher(Seat& seat, Guest& guest) noexcept {
  Watch watch = guest.channel.theirs();
  // Or it could keep its place, and fetch a repair, for ever.
  watch.settled = guest.settled = std::max(guest.settled, watch.settled);
  const Frame acknowledged = seat.feed.acknowledged();
  Notice notice = guest.channel.ours();
  answer(watch, notice);
  if (const auto proof =
          archive_.checksum_through(std::min(released(), acknowledged + checksum_lead))) {
    notice.check = proof;
  }
  guest.channel.say(notice);

  Service& service = seat.service;
  const std::optional<Label> repair = archive_.repair_after(watch.settled);
  service.limit = repair ? repair->frame - 1 : Service().limit;
  const bool at_repair = notice.repair && acknowledged >= service.limit;
  const bool at_end = ending() && acknowledged == log().newest();
  if (!at_repair && !at_end) {
    guest.waited_since = context().now;
  }
  const Duration waited = context().now - guest.waited_since;
  service.may_end =
      !repair && (guest.channel.delivered() || waited >= context().disconnect_timeout);
  if (archive_.lost_repair() > watch.settled || (repair && waited >= load_timeout())) {
    service.refusal = EndReason::stalled;
    service.limit = acknowledged;
  }
}

void NativeAudience::send_notices() noexcept {
  int left = notices_in_a_turn;
  for (std::size_t turn = 0; turn < guests_.size() && left > 0; ++turn) {
    first_told_ = (first_told_ + 1) % guests_.size();
    Seat& seat = seats()[first_told_];
    Guest& guest = guests_[first_told_];
    if (!seat.taken || !guest.channel.native(seat.link)) {
      continue;
    }
    if (std::optional<Notice> notice = guest.channel.next(seat.link, !guest.has_feed)) {
      notice->newest = std::max(released(), no_frame);
      send_native(seat.link, *notice);
      --left;
    }
  }
}

void NativeAudience::lend(bool congested) noexcept {
  if (!lender_.busy()) {
    return;
  }
  lender_.begin_turn(context().now, congested);
  while (const std::optional<Lender::Parcel> parcel = lender_.next()) {
    if (Seat& seat = seats()[parcel->borrower]; seat.taken) {
      send_native(seat.link, parcel->piece);
    } else {
      lender_.forget(parcel->borrower);
    }
  }
  context().socket->flush();
}

std::size_t NativeAudience::index_of(const Seat& seat) const noexcept {
  return static_cast<std::size_t>(&seat - seats().data());
}

Frame NativeAudience::oldest_start() const noexcept {
  const Frame oldest = log().oldest();
  return std::max(oldest == log().first() ? oldest : oldest + oldest_step - (oldest % oldest_step),
                  archive_.lost_repair());
}

// A repair may still replace the state before a frame that is not confirmed.
Frame NativeAudience::newest_state() const noexcept {
  return std::min(released() + 1, log().newest());
}

bool NativeAudience::lasts(Frame start) const noexcept {
  return start >= oldest_start() && log().newest() - start < log().capacity() - margin_;
}

bool NativeAudience::has_beginning() const noexcept {
  return log().newest() - log().first() <= promised_ && lasts(log().first());
}

}  // namespace rollback::detail::watch
