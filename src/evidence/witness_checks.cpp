// What a witness makes of the others' checkpoints.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "src/evidence/witness.hpp"

namespace rollback::evidence {
namespace {

constexpr Frame checkpoints_of_patience = 10;

// When a machine is dropped from a mesh, a third supplies its last inputs, and may lie about them.
// They are fewer than this.
constexpr Frame longest_backfill = 256;

}  // namespace

// A signature is checked only if the checkpoint would be news, and a sender gets one bad one, so
// the work that a peer can cause is bounded by the length of the match.
bool Witness::Impl::take(const ChannelMessage& message) noexcept {
  if (message.channel != channel_number_) {
    return false;
  }
  std::optional<std::size_t> sender;
  for (const std::size_t other : others_) {
    sender = signers_[other].address == message.from ? other : sender;
  }
  const std::optional<Checkpoint> checkpoint = Checkpoint::read(message.bytes, keys_.size());
  if (!sender || !checkpoint || signs_nothing_ || !others_.contains(checkpoint->signer) ||
      findings_.has(FindingKind::invalid_checkpoint, *sender)) {
    return true;
  }
  const std::size_t name = checkpoint->signer;
  Signer& signer = signers_[name];
  if (!is_for_us(*checkpoint, sender == name)) {
    return true;
  }
  const bool new_session = is_of_new_session(*checkpoint);
  if (sender == name) {
    signer.signs_another_match =
        checkpoint->tag != tag_ || (!new_session && signer.nonce != checkpoint->nonce);
  }
  // The channel outlives matches, so one of the last match, or the next, is no offence.
  if (checkpoint->tag != tag_) {
    return true;
  }
  const std::optional<std::size_t> entry = place_for(*checkpoint, sender == name);
  if (entry && !checkpoint->is_signed_by(digests_.of(checkpoint->part), keys_[name])) {
    findings_.add(FindingKind::invalid_checkpoint, *sender, checkpoint->frame);
    return true;
  }
  if (entry == conflict_entry) {
    findings_.add(FindingKind::conflicting_statements, name, checkpoint->frame);
  } else if (entry == second_run_entry) {
    findings_.add(FindingKind::second_run, name, checkpoint->frame);
  } else if (entry) {
    signer.nonce = checkpoint->nonce;
    signer.joined_at = checkpoint->joined_at;
    // Or the repair would be forgotten once all who saw it had rejoined.
    repaired_ = repaired_ || (checkpoint->repaired && signers_[own_].joined_at > 0);
  }
  if (entry) {
    keep(*checkpoint, *entry, *sender);
  }
  return true;
}

// Not if it is from before our time, or from a session of its signer that we have not seen enter.
bool Witness::Impl::is_for_us(const Checkpoint& checkpoint, bool first_hand) const noexcept {
  if (checkpoint.part.cause == Part::Cause::opening) {
    return terms_.first_state && signers_[checkpoint.signer].joined_at == 0;
  }
  const bool has_parts = !terms_.first_state || (earlier_ && session_->protocol() != Protocol::v2);
  return has_parts && checkpoint.frame > first_frame_ &&
         (checkpoint.joined_at == signers_[checkpoint.signer].joined_at ||
          (first_hand && is_of_new_session(checkpoint)));
}

bool Witness::Impl::is_of_new_session(const Checkpoint& checkpoint) const noexcept {
  const Signer& signer = signers_[checkpoint.signer];
  return !signer.nonce ||
         (checkpoint.joined_at > signer.joined_at && checkpoint.joined_at == signer.came_back_at);
}

std::optional<std::size_t> Witness::Impl::place_for(const Checkpoint& checkpoint,
                                                    bool first_hand) const noexcept {
  const Signer& signer = signers_[checkpoint.signer];
  const auto if_free = [&](std::size_t entry) {
    return signer.entries[entry].checkpoint ? std::nullopt : std::optional(entry);
  };
  // Anyone else could pass on one from an earlier match with the same terms, and so frame it.
  if (!signer.nonce && !first_hand) {
    return std::nullopt;
  }
  if (!is_of_new_session(checkpoint) && signer.nonce != checkpoint.nonce) {
    return if_free(second_run_entry);
  }
  for (const Entry& entry : signer.entries.first(conflict_entry)) {
    if (entry.checkpoint && entry.checkpoint->conflicts_with(checkpoint)) {
      return if_free(conflict_entry);
    }
  }
  const std::size_t entry = entry_for(checkpoint);
  if (entry == closing_entry) {
    return if_free(entry);
  }
  const std::optional<Checkpoint>& held = signer.entries[entry].checkpoint;
  if (entry >= first_irregular_entry) {
    // One ends the match. One may end each part, and each session before a join; and it may be a
    // part ahead of us.
    const std::size_t most = earlier_ ? (2 * parts_ended_) + 3 : 1;
    return signer.irregular_count < most &&
                   find(checkpoint.signer, checkpoint.frame, false) == nullptr &&
                   (!held || held->frame < checkpoint.frame)
               ? std::optional(entry)
               : std::nullopt;
  }
  const Frame distance = std::abs(checkpoint.frame - end()) / interval_;
  return static_cast<std::size_t>(distance) < (InputChains::kept_intervals / 2) - 1 &&
                 (!held || held->frame < checkpoint.frame)
             ? std::optional(entry)
             : std::nullopt;
}

bool Witness::Impl::compare(const Checkpoint& theirs) noexcept {
  if (theirs.frame >= end() && !ended_) {
    return false;
  }
  // It counts only now that it can be checked. One that pretends to have lost us is not signing
  // the match that it plays with us.
  if (entry_for(theirs) < first_irregular_entry && !theirs.inputs.has_lost(own_)) {
    signers_[theirs.signer].newest = std::max(signers_[theirs.signer].newest, theirs.frame);
  }
  const Played* played = played_before(theirs.frame);
  const std::optional<InputSummary> ours =
      played != nullptr ? played->chains.before(theirs.frame) : std::nullopt;
  if (!ours || theirs.has_parted_from(own_, *ours)) {
    return true;
  }
  // A machine that refused a repair's state is in another part, whose chains cannot be compared.
  const bool alike = theirs.part.begins_like(played->part);
  const Checkpoint* own = find(own_, theirs.frame, theirs.closing);
  if (alike && theirs.inputs != *ours) {
    compare_inputs(theirs, *ours);
  } else if (!alike || (own != nullptr && theirs.states != own->states)) {
    findings_.add(FindingKind::state_dispute, theirs.signer, theirs.frame);
  }
  return true;
}

// A difference in a third machine's slots may be that machine's doing. One in the signer's or ours
// is about what passed between the two of us alone.
void Witness::Impl::compare_inputs(const Checkpoint& theirs, const InputSummary& ours) noexcept {
  Signer& signer = signers_[theirs.signer];
  findings_.add(FindingKind::input_dispute, theirs.signer, theirs.frame,
                ours.first_difference(theirs.inputs));
  // Unless a third machine has passed on inputs between us, which it may have changed.
  const Result<PeerStats> link = session_->peer_stats(static_cast<int>(theirs.signer));
  if (link && link->relayed_inputs) {
    return;
  }
  if (const auto slot = ours.first_difference(theirs.inputs, signer.slots | signers_[own_].slots)) {
    signer.differs_since = std::min(signer.differs_since.value_or(theirs.frame), theirs.frame);
    if (others_.size() == 1 || theirs.frame - *signer.differs_since >= longest_backfill) {
      findings_.add(FindingKind::other_inputs, theirs.signer, *signer.differs_since, slot);
    }
  }
}

// We cannot see its checkpoints being lost, but the acknowledgements of ours come the same way.
bool Witness::Impl::link_was_clear(Signer& signer) noexcept {
  const Result<ChannelPeerStats> link = channel_->peer_stats(signer.address);
  if (!link) {
    return false;
  }
  const std::uint64_t sent = link->bytes_sent - std::exchange(signer.bytes_sent, link->bytes_sent);
  const std::uint64_t resent =
      link->bytes_resent - std::exchange(signer.bytes_resent, link->bytes_resent);
  return sent > 0 && resent + link->queued_bytes <= sent / 4;
}

void Witness::Impl::find_silent_signers() noexcept {
  for (const std::size_t other : others_) {
    Signer& signer = signers_[other];
    const Frame newest = signer.newest;
    // A bad interval weighs double, so that the lucky ones of a poor link do not add up.
    signer.unexcused =
        std::min(link_was_clear(signer) ? signer.unexcused + 1 : std::max(signer.unexcused - 2, 0),
                 (end() - newest) / interval_);
    if (!now_.chains.has_lost(other) && !findings_.has(FindingKind::invalid_checkpoint, other) &&
        signer.unexcused > checkpoints_of_patience) {
      // A host may have given it other terms than us.
      findings_.add(signer.signs_another_match ? FindingKind::invalid_checkpoint
                                               : FindingKind::stopped_signing,
                    other, newest);
    }
  }
}

}  // namespace rollback::evidence
