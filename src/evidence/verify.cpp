// Judges a replay, trusting nothing in it but what a supplied key has signed.

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "src/basics/checks.hpp"
#include "src/evidence/checkpoint.hpp"
#include "src/evidence/findings.hpp"
#include "src/evidence/recorded_parts.hpp"
#include "src/evidence/resimulation.hpp"
#include "src/evidence/terms.hpp"
#include "src/session/config_check.hpp"

namespace rollback::evidence {
namespace {

constexpr std::size_t max_notes_verified = 1U << 18U;
constexpr Frame max_frames_verified = 10'000'000;
// Each costs the hashing of up to an interval. An honest signer makes two at the end of a part.
constexpr int max_irregular_checkpoints = 8;

Result<Terms> find_terms(const Replay& replay, const VerifyConfig& config) {
  const ReplayInfo& info = replay.info();
  const auto note = std::ranges::find(replay.notes(), terms_note, &ReplayNote::kind);
  if (note == replay.notes().end() || (info.first_frame != 0 && !info.start_state)) {
    return Error(
        ErrorCode::not_signed,
        "the replay has no signed record: it was not recorded with a Witness from frame 0");
  }
  if (info.start_state && !config.accept_given_states) {
    return Error(ErrorCode::not_signed, "the replay begins from a state, at frame ",
                 info.first_frame,
                 "; to verify it from there, set accept_given_states (--accept-given-states)");
  }
  if (const std::optional<Terms> terms = Terms::read(note->bytes)) {
    return *terms;
  }
  return Error(ErrorCode::newer_replay, "the signed record is from a newer release, or malformed");
}

Result<void> check_request(const Replay& replay, const VerifyConfig& config) {
  const ReplayInfo& info = replay.info();
  if (std::cmp_not_equal(config.keys.size(), info.player_count)) {
    return Error(ErrorCode::invalid_argument, "the replay has ", info.player_count,
                 " players, but ", config.keys.size(),
                 " keys were given; give one for each slot, in order");
  }
  if (config.game != nullptr && !config.config) {
    return Error(ErrorCode::invalid_config, "VerifyConfig::game needs VerifyConfig::config");
  }
  if (config.config && config.config->fps != info.config.fps) {
    return Error(ErrorCode::wrong_game, "the replay has ", info.config.fps,
                 " frames a second, and the game ", config.config->fps);
  }
  constexpr ErrorCode code = ErrorCode::file_too_large;
  return detail::first_error({
      detail::check_range("the number of frames", info.frame_count, 0, max_frames_verified, code),
      detail::check_range("the number of notes", replay.notes().size(), 0, max_notes_verified,
                          code),
      config.config ? detail::check_config(*config.config) : Result<void>(),
      config.config ? replay.check_game(*config.config, info.player_count) : Result<void>(),
  });
}

class Verifier {
public:
  Verifier(const Replay& replay, const VerifyConfig& config, Frame interval)
      : replay_(replay),
        config_(config),
        players_(config.keys.size()),
        chains_(arena_, players_, replay.info().config.input_size, interval),
        interval_(interval),
        first_(replay.info().first_frame) {}

  Result<Verdict> run(const Terms& terms) {
    if (arena_.failed()) {
      return Error(ErrorCode::out_of_memory, "not enough memory to verify the replay");
    }
    Verdict verdict{terms.match_id, terms.match_seed, 0, false, std::vector<Frame>(players_)};
    if (config_.match_id.value_or(terms.match_id) != terms.match_id ||
        config_.match_seed.value_or(terms.match_seed) != terms.match_seed) {
      verdict.findings = {{.kind = FindingKind::other_match}};
      return verdict;
    }
    read_checkpoints(Digests(terms, replay_.info().config, config_.keys, replay_.info().metadata));
    parts_ = parts_of(replay_, checkpoints_, interval_);
    const std::optional<Frame> repaired = list_repairs(verdict);
    compare_signers();
    compare_with_replay(verdict);
    if (config_.game != nullptr) {
      const Result<void> played =
          Resimulation(replay_, config_, parts_, interval_)
              .run(terms, checkpoints_, first_ + verdict.vouched_frames, findings_);
      if (!played) {
        return played.error();
      }
    }
    verdict.findings.assign(findings_.all().begin(), findings_.all().end());
    if (repaired) {
      verdict.findings.push_back({.kind = FindingKind::repaired, .frame = *repaired});
    }
    return verdict;
  }

private:
  // Gives a frame by which there was a repair, as the replay or any signer says.
  std::optional<Frame> list_repairs(Verdict& verdict) const {
    for (const ReplayState& repair : replay_.repairs()) {
      verdict.repairs.push_back(repair.frame);
    }
    std::optional<Frame> first;
    if (const auto told = std::ranges::find(checkpoints_, true, &Checkpoint::repaired);
        told != checkpoints_.end()) {
      first = told->part.first;
    }
    return verdict.repairs.empty()
               ? first
               : std::min(verdict.repairs.front(), first.value_or(verdict.repairs.front()));
  }

  void read_checkpoints(const Digests& digests) {
    for (const ReplayNote& note : replay_.notes()) {
      const std::optional<Checkpoint> read =
          note.kind == checkpoint_note ? Checkpoint::read(note.bytes, players_) : std::nullopt;
      if (!read) {
        continue;
      }
      if (signer_of(read->signer, config_.keys) == read->signer &&
          read->is_signed_by(digests.of(read->part), config_.keys[read->signer])) {
        checkpoints_.push_back(*read);
      } else {
        findings_.add(FindingKind::invalid_checkpoint, read->signer, read->frame);
      }
    }
    // The order of the notes is not signed, so neither it nor a repeat may count for anything.
    const auto key = [](const Checkpoint& checkpoint) {
      return std::tie(checkpoint.frame, checkpoint.closing, checkpoint.signer, checkpoint.nonce,
                      checkpoint.signature);
    };
    std::ranges::sort(checkpoints_, {}, key);
    checkpoints_.erase(std::ranges::unique(checkpoints_, {}, key).begin(), checkpoints_.end());
  }

  // Each is held against the first of its kind, so that the work stays linear.
  void compare_signers() {
    using Run = std::pair<std::size_t, Checkpoint::Nonce>;
    std::map<Run, const Checkpoint*> first_at_frame;
    std::map<Run, const Checkpoint*> first_closing;
    std::array<const Checkpoint*, limits::max_players> newest{};
    for (const Checkpoint& checkpoint : checkpoints_) {
      const Run run(checkpoint.signer, checkpoint.nonce);
      const Checkpoint*& first = first_at_frame[run];
      if ((first != nullptr && checkpoint.conflicts_with(*first)) ||
          (checkpoint.closing &&
           checkpoint.conflicts_with(*first_closing.emplace(run, &checkpoint).first->second))) {
        findings_.add(FindingKind::conflicting_statements, checkpoint.signer, checkpoint.frame);
      }
      if (first == nullptr || first->frame != checkpoint.frame ||
          first->closing != checkpoint.closing) {
        first = &checkpoint;
      }
      for (const Checkpoint* other : newest) {
        if (other != nullptr) {
          compare(checkpoint, *other);
        }
      }
      newest[checkpoint.signer] = first;
    }
  }

  void compare(const Checkpoint& one, const Checkpoint& other) {
    if (one.signer == other.signer) {
      if (one.nonce != other.nonce && one.joined_at == other.joined_at) {
        findings_.add(FindingKind::second_run, one.signer, one.frame);
      }
    } else if (one.frame == other.frame && !one.has_parted_from(other.signer, other.inputs)) {
      const bool alike = one.part.begins_like(other.part);
      const std::optional<std::size_t> slot =
          alike ? one.inputs.first_difference(other.inputs) : std::nullopt;
      if (slot || !alike || (one.closing == other.closing && one.states != other.states)) {
        const FindingKind kind = slot ? FindingKind::input_dispute : FindingKind::state_dispute;
        findings_.add(kind, other.signer, one.frame, slot);
        findings_.add(kind, one.signer, one.frame, slot);
      }
    }
  }

  // Leaves only the checkpoints that vouch for the replay's inputs and parts.
  void compare_with_replay(Verdict& verdict) {
    std::array<std::optional<Frame>, limits::max_players> closed_at{};
    std::array<Frame, limits::max_players> last_state_at{};
    Frame last_checkable_state = 0;
    std::array<int, limits::max_players> irregular{};
    std::vector<Checkpoint> vouching;
    std::size_t part = 0;
    chains_.restart(first_);
    for (const Checkpoint& checkpoint : checkpoints_) {
      while (part + 1 < parts_.size() && parts_[part + 1].first < checkpoint.frame) {
        chains_.restart(parts_[++part].first);
        irregular = {};
      }
      if (checkpoint.frame % interval_ != 0 &&
          ++irregular[checkpoint.signer] > max_irregular_checkpoints) {
        continue;
      }
      if (!checkpoint.closing) {
        last_state_at[checkpoint.signer] = checkpoint.frame;
      }
      if (!fits(checkpoint, parts_[part])) {
        continue;
      }
      vouching.push_back(checkpoint);
      if (!checkpoint.closing) {
        last_checkable_state = checkpoint.frame;
      }
      if (extend_signed_frames(checkpoint, verdict) && checkpoint.closing) {
        closed_at[checkpoint.signer] = checkpoint.frame;
      }
    }
    checkpoints_ = std::move(vouching);
    // Others may have stopped after the replay's last frame, but whoever recorded it did not.
    verdict.finished = closed_at[0] && last_checkable_state >= *closed_at[0];
    for (std::size_t slot = 0; slot < players_; ++slot) {
      const std::size_t signer = signer_of(slot, config_.keys);
      verdict.signed_frames[slot] = verdict.signed_frames[signer];
      verdict.finished = verdict.finished && closed_at[signer] == closed_at[0] &&
                         last_state_at[signer] >= *closed_at[0];
    }
    verdict.vouched_frames =
        verdict.finished ? *closed_at[0] - first_ : std::ranges::min(verdict.signed_frames);
  }

  // `part` is the one that the replay has at the checkpoint's frame.
  bool fits(const Checkpoint& checkpoint, const RecordedPart& part) {
    const Frame frames = checkpoint.frame - first_;
    if (frames > replay_.info().frame_count || (frames <= 0 && first_ > 0)) {
      return false;
    }
    if (!part.is(checkpoint.part)) {
      findings_.add(FindingKind::other_state, checkpoint.signer, checkpoint.frame);
      return false;
    }
    while (chains_.end() < checkpoint.frame) {
      chains_.add(replay_.frame(chains_.end())->inputs());
    }
    const auto slot = chains_.before(checkpoint.frame)->first_difference(checkpoint.inputs);
    if (slot) {
      findings_.add(FindingKind::record_differs, checkpoint.signer, checkpoint.frame, slot);
    }
    return !slot;
  }

  // A checkpoint covers its own part, so it counts only if its signer has signed up to there.
  // That must have been the same session: a later one was told the frame and state that it began
  // at.
  bool extend_signed_frames(const Checkpoint& checkpoint, Verdict& verdict) {
    Frame& frames = verdict.signed_frames[checkpoint.signer];
    const Frame seam = checkpoint.part.first;
    if (first_ + frames < seam) {
      if (!config_.accept_given_states || checkpoint.joined_at != seam ||
          !comes_back(replay_, checkpoint.signer, seam)) {
        return false;
      }
      verdict.gaps.push_back({static_cast<int>(checkpoint.signer), first_ + frames, seam});
    } else if (seam > first_ && checkpoint.nonce != counted_nonces_[checkpoint.signer]) {
      return false;
    }
    counted_nonces_[checkpoint.signer] = checkpoint.nonce;
    frames = checkpoint.frame - first_;
    return true;
  }

  const Replay& replay_;
  const VerifyConfig& config_;
  std::size_t players_;
  detail::Arena arena_;
  InputChains chains_;
  Frame interval_;
  Frame first_;
  std::vector<RecordedPart> parts_;
  std::vector<Checkpoint> checkpoints_;  // Validly signed, in order of frame.
  std::array<Checkpoint::Nonce, limits::max_players> counted_nonces_{};  // The last, by signer.
  Findings findings_;
};

}  // namespace

Result<Verdict> verify_replay(const Replay& replay, const VerifyConfig& config) {
  const Result<Terms> terms = find_terms(replay, config);
  if (!terms) {
    return terms.error();
  }
  if (const Result<void> checked = check_request(replay, config); !checked) {
    return checked.error();
  }
  const Result<Frame> interval = checkpoint_interval(replay.info().config);
  if (!interval) {
    return Error(ErrorCode::damaged_replay,
                 "the replay cannot be signed: ", interval.error().message());
  }
  return Verifier(replay, config, *interval).run(*terms);
}

}  // namespace rollback::evidence
