#include "src/evidence/witness.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "src/basics/assert.hpp"
#include "src/session/config_check.hpp"
#include "src/session/session_core.hpp"

namespace rollback::evidence {
namespace {

Result<void> check_roster(std::span<const PublicKey> keys, std::span<const Player> players,
                          const PublicKey& own) noexcept {
  if (keys.size() != players.size() || keys.size() > limits::max_players) {
    return Error(ErrorCode::invalid_config, "WitnessConfig::keys has ", keys.size(), " keys for ",
                 players.size(), " players");
  }
  for (std::size_t slot = 0; slot < keys.size(); ++slot) {
    const auto same_machine = [&](const Player& other) {
      return other.address() == players[slot].address();
    };
    const auto first = std::ranges::find_if(players, same_machine) - players.begin();
    if ((keys[slot] == own) != players[slot].is_local() ||
        std::cmp_not_equal(signer_of(slot, keys), first)) {
      return Error(ErrorCode::invalid_key, "WitnessConfig::keys[", slot,
                   "] is wrong: each machine has one key of its own, and ours is the identity's");
    }
  }
  return std::ranges::count(keys, own) > 0
             ? Result<void>()
             : Error(ErrorCode::invalid_config, "a witness needs a local player");
}

bool is_native(const P2PSession& session) noexcept {
  return session.protocol() == Protocol::native;
}

}  // namespace

Witness::Impl::Impl(const WitnessConfig& witness, const Identity& identity, const Config& config,
                    std::span<const Player> players, Frame interval, P2PSession& session,
                    ChannelSocket& channel)
    : session_(&session),
      channel_(&channel),
      channel_number_(witness.channel),
      shared_part_(witness.shared_part),
      keys_(arena_.take<PublicKey>(witness.keys.size(),
                                   [&](std::size_t slot) { return witness.keys[slot]; })),
      signing_key_(identity),
      interval_(interval),
      terms_{witness.match_id, witness.match_seed},
      tag_(terms_.tag()),
      now_{InputChains(arena_, players.size(), config.input_size, interval)} {
  for (std::size_t slot = 0; slot < players.size(); ++slot) {
    const std::size_t lowest = signer_of(slot, witness.keys);
    Signer& signer = signers_[lowest];
    signer.slots |= 1U << slot;
    if (slot == lowest) {
      signer.address = players[slot].address();
      signer.entries = arena_.take<Entry>(second_run_entry + 1);
      others_.insert(slot);
    }
    own_ = players[slot].is_local() ? lowest : own_;
  }
  others_.erase(own_);
  detail::fill_random(signers_[own_].nonce.emplace());
}

Witness::Impl::~Impl() {
  session_->remove_observer(*this);
  if (detail::SessionCore& core = detail::SessionCore::of(*session_); core.state_observer == this) {
    core.state_observer = nullptr;
  }
}

Result<void> Witness::Impl::start(const WitnessConfig& witness, const Config& config, Game& game) {
  const bool repairs = config.on_desync == OnDesync::repair;
  const bool starts = config.starting_player >= 0;
  const std::size_t room = channel_->max_message_size(channel_number_);
  const std::size_t later_size = Checkpoint::size_for(keys_.size()) + Checkpoint::part_size;
  // A channel that was made for the opening's checkpoints still serves; joiners then sign nothing.
  const bool joins = config.hot_join != HotJoinMode::off && room >= later_size;
  if (repairs || joins) {
    earlier_ = Played{InputChains(arena_, keys_.size(), config.input_size, interval_)};
  }
  if (arena_.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a witness");
  }
  const std::size_t size = repairs || starts ? later_size : Checkpoint::size_for(keys_.size());
  if (room < size) {
    return Error(ErrorCode::invalid_config, "WitnessConfig::channel is ", channel_number_,
                 "; the ChannelSocket must have that channel, for messages of ", size, " bytes");
  }
  if (witness.recording.buffer_size < 65536) {
    return Error(ErrorCode::invalid_config,
                 "a signed record needs a RecordingConfig::buffer_size of at least 65536");
  }
  detail::SessionCore& core = detail::SessionCore::of(*session_);
  signs_nothing_ = core.match.may_begin_with_state;
  awaits_state_ = signs_nothing_ && (starts || joins);
  if (!signs_nothing_ || starts) {
    const Result<Bytes> state = core.present_state(game);
    if (!state) {
      return state.error();
    }
    const Bytes saved = state->subspan(core.tracked ? core.tracked->layout().prefix_size() : 0);
    if (!shared_part_ && game.checksum(saved) != checksum_of(saved)) {
      return Error(ErrorCode::invalid_config,
                   "the game has its own checksum, so its states may differ between honest "
                   "machines; set WitnessConfig::shared_part");
    }
    if (!starts) {
      terms_.first_state = hash_state(*state, shared_part_);
      now_.first_link = chain_state({}, *terms_.first_state);
    }
  }
  digests_ = Digests(terms_, config, keys_, witness.recording.metadata);
  Result<void> started = session_->add_observer(*this);
  started = started ? session_->start_recording(witness.recording) : started;
  if (!started) {
    return started;
  }
  core.state_observer = this;
  if (awaits_state_) {
    core.align_join(interval_);
  }
  return terms_.first_state ? session_->add_note(terms_note, terms_.note()) : started;
}

void Witness::Impl::on_start(Frame frame, Bytes state, bool joined) noexcept {
  // Only at such a join do the others begin a part.
  const bool with_the_others = !joined || (is_native(*session_) && frame % interval_ == 0);
  if (!std::exchange(awaits_state_, false) || !with_the_others) {
    return;
  }
  signs_nothing_ = false;
  terms_are_due_ = has_work_ = true;
  first_frame_ = frame;
  signers_[own_].joined_at = joined ? frame : 0;
  for (Signer& signer : signers_) {
    signer.newest = frame;
  }
  begin_part(
      part_from(joined ? Part::Cause::join : Part::Cause::start, frame, state, shared_part_));
}

// Our own state is signed first, so that the record keeps the desync.
void Witness::Impl::on_repair(Frame frame, Bytes own, Bytes state) noexcept {
  signs_nothing_ = signs_nothing_ || frame != end() || !earlier_;
  if (signs_nothing_) {
    return;
  }
  if (frame > now_.part.first) {
    make_with_state(frame, hash_state(own, shared_part_));
  }
  repaired_ = true;
  begin_part(part_from(Part::Cause::repair, frame, state, shared_part_));
}

void Witness::Impl::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  // The chains skip nothing. To sign one that did would be to accuse ourselves.
  const bool regular = confirmed.frame > now_.part.first && confirmed.frame % interval_ == 0;
  signs_nothing_ = signs_nothing_ || confirmed.frame != end() || (regular && !confirmed.checksum);
  if (signs_nothing_) {
    return;
  }
  const bool joined = earlier_ && note_arrivals(confirmed);
  if (confirmed.frame == 0 && now_.part.cause == Part::Cause::opening) {
    make(now_, 0, now_.first_link, false);
  } else if (regular && joined) {
    const Part part = part_from(Part::Cause::join, confirmed.frame, confirmed.state, shared_part_);
    make_with_state(confirmed.frame, part.state);
    begin_part(part);
  } else if (regular) {
    make_with_state(confirmed.frame, hash_state(confirmed.state, shared_part_));
    find_silent_signers();
  }
  now_.chains.add(confirmed.inputs);
}

// Whether a machine that may sign enters at this frame.
bool Witness::Impl::note_arrivals(const ConfirmedFrame& confirmed) noexcept {
  bool arrived = false;
  for (const std::size_t other : others_) {
    Signer& signer = signers_[other];
    const bool absent = confirmed.inputs[other].status == InputStatus::disconnected;
    if (std::exchange(signer.absent, absent) && !absent && is_native(*session_)) {
      signer.came_back_at = signer.newest = confirmed.frame;
      signer.differs_since.reset();
      arrived = true;
    }
  }
  return arrived;
}

void Witness::Impl::begin_part(const Part& part) noexcept {
  if (earlier_ && end() > now_.part.first) {
    std::swap(now_, *earlier_);
    ++parts_ended_;
  }
  now_.chains.restart(part.first);
  now_.part = part;
  now_.first_link = chain_state({}, part.state);
}

const Witness::Impl::Played* Witness::Impl::played_before(Frame frame) const noexcept {
  if (now_.part.begins_before(frame)) {
    return &now_;
  }
  // Further back, our regular checkpoints have left the ring.
  const bool kept =
      static_cast<std::size_t>((end() - frame) / interval_) < InputChains::kept_intervals - 2;
  return parts_ended_ > 0 && earlier_ && kept && earlier_->part.begins_before(frame) ? &*earlier_
                                                                                     : nullptr;
}

Result<void> Witness::Impl::sign_end(Game& game, std::optional<Frame> last) {
  const std::optional<EndReason> reason = session_->end_reason();
  if (!reason || ended_) {
    return Error(ErrorCode::invalid_state, "call sign_end once, after the session has ended");
  }
  const bool closes = reason == EndReason::finished && !signs_nothing_;
  if (closes && !last) {
    return Error(ErrorCode::invalid_argument,
                 "the match was finished, so sign_end needs the frame that finish was given");
  }
  // A match that ended before we joined it, or two parts ago, has no end that we could sign.
  const Played* closed = closes && *last >= 0 && *last < end() ? played_before(*last + 1) : nullptr;
  if (closes &&
      (*last < 0 || *last >= end() || (closed != nullptr && !closed->chains.before(*last + 1)))) {
    return Error(ErrorCode::invalid_argument, "the last frame is ", *last,
                 "; it must be among the newest that are confirmed, which end at ", end() - 1);
  }
  // After a failed tick the state may be anything, and to sign it would be to accuse ourselves.
  if (reason != EndReason::failed && !signs_nothing_ && end() > now_.part.first) {
    const Result<Bytes> state = detail::SessionCore::of(*session_).present_state(game);
    if (!state) {
      return state.error();
    }
    make_with_state(end(), hash_state(*state, shared_part_));
  }
  // Machines stop on different frames, so this is the one statement that all can make alike.
  if (closed != nullptr) {
    make(*closed, *last + 1, last_regular_states(*closed, *last + 1), true);
  }
  ended_ = has_work_ = true;
  update();
  return {};
}

// Those of our regular checkpoint at `frame`, or else the one before it in that part.
const Hash& Witness::Impl::last_regular_states(const Played& played, Frame frame) const noexcept {
  const Frame regular = frame - (frame % interval_);
  if (regular <= played.part.first) {
    return played.first_link;
  }
  const Checkpoint* ours = find(own_, regular, false);
  ROLLBACK_ASSERT(ours != nullptr);
  return ours->states;
}

const Checkpoint* Witness::Impl::find(std::size_t signer, Frame frame,
                                      bool closing) const noexcept {
  for (const Entry& entry : signers_[signer].entries.first(conflict_entry)) {
    if (entry.checkpoint && entry.checkpoint->frame == frame &&
        entry.checkpoint->closing == closing) {
      return &*entry.checkpoint;
    }
  }
  return nullptr;
}

void Witness::Impl::make_with_state(Frame frame, const Hash& state) noexcept {
  make(now_, frame, chain_state(last_regular_states(now_, frame - 1), state), false);
}

void Witness::Impl::make(const Played& played, Frame frame, const Hash& states,
                         bool closing) noexcept {
  ROLLBACK_ASSERT(!signs_nothing_ && played.chains.before(frame));
  const Checkpoint checkpoint{.players = keys_.size(),
                              .tag = tag_,
                              .signer = own_,
                              .nonce = *signers_[own_].nonce,
                              .frame = frame,
                              .closing = closing,
                              .inputs = *played.chains.before(frame),
                              .states = states,
                              .part = played.part,
                              .joined_at = signers_[own_].joined_at,
                              .repaired = repaired_};
  const std::size_t entry = entry_for(checkpoint);
  keep(checkpoint, entry, own_);
  signers_[own_].entries[entry].needs_signature = true;
}

void Witness::Impl::keep(const Checkpoint& checkpoint, std::size_t entry,
                         std::size_t sender) noexcept {
  ROLLBACK_ASSERT(checkpoint.signer < keys_.size());
  ROLLBACK_ASSERT(entry < signers_[checkpoint.signer].entries.size());
  using detail::SlotSet;
  signers_[checkpoint.signer].entries[entry] = {
      .checkpoint = checkpoint,
      .needs_comparing = checkpoint.signer != own_ && entry <= closing_entry,
      .needs_recording = true,
      .unsent = others_ - SlotSet::only(checkpoint.signer) - SlotSet::only(sender)};
  if (entry >= first_irregular_entry && entry < closing_entry) {
    ++signers_[checkpoint.signer].irregular_count;
  }
  has_work_ = true;
}

std::size_t Witness::Impl::entry_for(const Checkpoint& checkpoint) const noexcept {
  if (checkpoint.closing) {
    return closing_entry;
  }
  return checkpoint.frame % interval_ == 0
             ? static_cast<std::size_t>(checkpoint.frame / interval_) % InputChains::kept_intervals
             : first_irregular_entry +
                   (signers_[checkpoint.signer].irregular_count % irregular_entries);
}

// What cannot be done now is tried again with the next checkpoint, or in every call after the end.
void Witness::Impl::update() noexcept {
  if (!std::exchange(has_work_, false)) {
    return;
  }
  terms_are_due_ = terms_are_due_ && !session_->add_note(terms_note, terms_.note());
  detail::SlotSet busy;
  // Ours go first, or on a slow link those that we pass on would crowd them out.
  for (std::size_t turn = 0; turn < keys_.size(); ++turn) {
    for (Entry& entry : signers_[(own_ + turn) % keys_.size()].entries) {
      if (std::exchange(entry.needs_signature, false)) {
        entry.checkpoint->sign(digests_.of(entry.checkpoint->part), signing_key_);
      }
      entry.needs_comparing = entry.needs_comparing && !compare(*entry.checkpoint);
      has_work_ = (!pass_on(entry, busy) && ended_) || has_work_;
    }
  }
}

bool Witness::Impl::pass_on(Entry& entry, detail::SlotSet& busy) noexcept {
  if (entry.needs_recording || !(entry.unsent - busy).empty()) {
    Checkpoint::Buffer buffer{};
    const Bytes bytes = entry.checkpoint->write(buffer);
    entry.needs_recording = entry.needs_recording && !session_->add_note(checkpoint_note, bytes);
    for (const std::size_t signer : entry.unsent - busy) {
      if (channel_->send(signers_[signer].address, channel_number_, bytes)) {
        entry.unsent.erase(signer);
      } else {
        busy.insert(signer);
      }
    }
  }
  return !entry.needs_recording && entry.unsent.empty();
}

// A verifier needs the last state too, and a third machine may pass on the one without the other.
bool Witness::Impl::has_recorded_end_of(std::size_t signer, Frame closing_frame) const noexcept {
  const auto is_recorded = [](const Entry& entry) {
    return entry.checkpoint && !entry.needs_recording;
  };
  const std::span<const Entry> entries = signers_[signer].entries;
  return is_recorded(entries[closing_entry]) &&
         std::ranges::any_of(entries.first(closing_entry), [&](const Entry& entry) {
           return is_recorded(entry) && entry.checkpoint->frame >= closing_frame;
         });
}

bool Witness::Impl::awaits_others() const noexcept {
  const Entry& own = signers_[own_].entries[closing_entry];
  bool awaits = own.needs_recording;
  for (const std::size_t other : own.checkpoint ? others_ : detail::SlotSet()) {
    const Result<ChannelPeerStats> link = channel_->peer_stats(signers_[other].address);
    const bool owed = own.unsent.contains(other) || (link && link->queued_bytes > 0);
    awaits = awaits || (!now_.chains.has_lost(other) &&
                        (owed || !has_recorded_end_of(other, own.checkpoint->frame)));
  }
  return awaits;
}

std::optional<Finding> Witness::Impl::next_finding() noexcept {
  const std::span<const Finding> all = findings_.all();
  return findings_read_ < all.size() ? std::optional(all[findings_read_++]) : std::nullopt;
}

Result<Witness> Witness::create(const WitnessConfig& witness, const Identity& identity,
                                const Config& config, std::span<const Player> players,
                                P2PSession& session, Game& game, ChannelSocket& channel) {
  if (const Result<void> checked = detail::check_config(config); !checked) {
    return checked.error();
  }
  if (const Result<void> checked = check_roster(witness.keys, players, identity.public_key());
      !checked) {
    return checked.error();
  }
  const Result<Frame> interval = checkpoint_interval(config);
  if (!interval) {
    return interval.error();
  }
  if (session.current_frame() != 0) {
    return Error(ErrorCode::invalid_state, "a witness must be created before the first frame");
  }
  std::unique_ptr<Impl> impl(
      new (std::nothrow) Impl(witness, identity, config, players, *interval, session, channel));
  const Result<void> started = impl ? impl->start(witness, config, game)
                                    : Error(ErrorCode::out_of_memory, "no memory for a witness");
  return started ? Result<Witness>(Witness(std::move(impl))) : started.error();
}

Witness::Witness(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
Witness::Witness(Witness&&) noexcept = default;
Witness& Witness::operator=(Witness&&) noexcept = default;
Witness::~Witness() = default;

bool Witness::take(const ChannelMessage& message) noexcept {
  return impl_->take(message);
}

void Witness::update() noexcept {
  impl_->update();
}

Result<void> Witness::sign_end(Game& game, std::optional<Frame> last) {
  return impl_->sign_end(game, last);
}

bool Witness::awaits_others() const noexcept {
  return impl_->awaits_others();
}

std::optional<Finding> Witness::next_finding() noexcept {
  return impl_->next_finding();
}

}  // namespace rollback::evidence
