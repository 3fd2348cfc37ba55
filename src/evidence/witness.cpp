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
      chains_(arena_, players.size(), config.input_size, interval) {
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

Result<void> Witness::Impl::start(const WitnessConfig& witness, const Config& config, Game& game) {
  if (arena_.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a witness");
  }
  const std::size_t size = Checkpoint::size_for(keys_.size());
  if (channel_->max_message_size(channel_number_) < size) {
    return Error(ErrorCode::invalid_config, "WitnessConfig::channel is ", channel_number_,
                 "; the ChannelSocket must have that channel, for messages of ", size, " bytes");
  }
  if (witness.recording.buffer_size < 65536) {
    return Error(ErrorCode::invalid_config,
                 "a signed record needs a RecordingConfig::buffer_size of at least 65536");
  }
  // The game of a joiner comes from another machine, which could so have it sign a wrong state.
  if (detail::SessionCore::of(*session_).match.may_begin_with_state) {
    signs_nothing_ = true;
    return session_->start_recording(witness.recording);
  }
  const Result<Bytes> first_state = detail::SessionCore::of(*session_).present_state(game);
  if (!first_state) {
    return first_state.error();
  }
  if (!shared_part_ && game.checksum(*first_state) != checksum_of(*first_state)) {
    return Error(ErrorCode::invalid_config,
                 "the game has its own checksum, so its states may differ between honest machines; "
                 "set WitnessConfig::shared_part");
  }
  terms_.first_state = hash_state(*first_state, shared_part_);
  digest_ = terms_.digest(config, keys_, witness.recording.metadata);
  Result<void> started = session_->add_observer(*this);
  started = started ? session_->start_recording(witness.recording) : started;
  return started ? session_->add_note(terms_note, terms_.note()) : started;
}

void Witness::Impl::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  // The chains start at frame 0 and skip nothing. To sign one that did would be to accuse
  // ourselves.
  const bool regular = confirmed.frame > 0 && confirmed.frame % interval_ == 0;
  signs_nothing_ =
      signs_nothing_ || confirmed.frame != chains_.end() || (regular && !confirmed.checksum);
  if (signs_nothing_) {
    return;
  }
  if (confirmed.frame == 0) {
    make_with_state(0, terms_.first_state);
  } else if (regular) {
    make_with_state(confirmed.frame, hash_state(confirmed.state, shared_part_));
    find_silent_signers();
  }
  chains_.add(confirmed.inputs);
}

Result<void> Witness::Impl::sign_end(Game& game, std::optional<Frame> last) {
  const std::optional<EndReason> reason = session_->end_reason();
  if (!reason || ended_) {
    return Error(ErrorCode::invalid_state, "call sign_end once, after the session has ended");
  }
  const Frame end = chains_.end();
  const bool closes = reason == EndReason::finished && !signs_nothing_;
  if (closes && !last) {
    return Error(ErrorCode::invalid_argument,
                 "the match was finished, so sign_end needs the frame that finish was given");
  }
  if (closes && (*last < 0 || *last >= end || !chains_.before(*last + 1))) {
    return Error(ErrorCode::invalid_argument, "the last frame is ", *last,
                 "; it must be among the newest that are confirmed, which end at ", end - 1);
  }
  // After a failed tick the state may be anything, and to sign it would be to accuse ourselves.
  if (reason != EndReason::failed && !signs_nothing_ && end > 0) {
    const Result<Bytes> state = detail::SessionCore::of(*session_).present_state(game);
    if (!state) {
      return state.error();
    }
    make_with_state(end, hash_state(*state, shared_part_));
  }
  // Machines stop on different frames, so this is the one statement that all can make alike.
  if (closes) {
    make(*last + 1, last_regular_states(*last + 1), true);
  }
  ended_ = has_work_ = true;
  update();
  return {};
}

// Those of our regular checkpoint at `frame`, or else the one before it.
const Hash& Witness::Impl::last_regular_states(Frame frame) const noexcept {
  const Frame regular = frame - (frame % interval_);
  const std::optional<Checkpoint>& ours =
      signers_[own_].entries[entry_for(regular, false)].checkpoint;
  ROLLBACK_ASSERT(ours.has_value());
  return ours->states;
}

void Witness::Impl::make_with_state(Frame frame, const Hash& state) noexcept {
  make(frame, chain_state(frame > 0 ? last_regular_states(frame - 1) : Hash{}, state), false);
}

void Witness::Impl::make(Frame frame, const Hash& states, bool closing) noexcept {
  ROLLBACK_ASSERT(!signs_nothing_ && chains_.before(frame));
  const std::size_t entry = entry_for(frame, closing);
  keep({keys_.size(), tag_, own_, *signers_[own_].nonce, frame, closing, *chains_.before(frame),
        states},
       entry, own_);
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
  has_work_ = true;
}

std::size_t Witness::Impl::entry_for(Frame frame, bool closing) const noexcept {
  if (closing) {
    return closing_entry;
  }
  return frame % interval_ == 0
             ? static_cast<std::size_t>(frame / interval_) % InputChains::kept_intervals
             : last_state_entry;
}

// What cannot be done now is tried again with the next checkpoint, or in every call after the end.
void Witness::Impl::update() noexcept {
  if (!std::exchange(has_work_, false)) {
    return;
  }
  detail::SlotSet busy;
  // Ours go first, or on a slow link those that we pass on would crowd them out.
  for (std::size_t turn = 0; turn < keys_.size(); ++turn) {
    for (Entry& entry : signers_[(own_ + turn) % keys_.size()].entries) {
      if (std::exchange(entry.needs_signature, false)) {
        entry.checkpoint->sign(digest_, signing_key_);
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
    awaits = awaits || (!chains_.has_lost(other) &&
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
