#include "src/evidence/findings.hpp"

#include <algorithm>
#include <utility>

#include "src/basics/assert.hpp"

namespace rollback::evidence {
namespace {

struct KindInfo {
  std::string_view name;
  Standing standing;
  std::string_view sentence;  // P is the player, S the slot's, and F the frame.
};

// In the order of FindingKind.
constexpr std::array<KindInfo, 12> kind_infos{{
    {"conflicting_statements", Standing::proved,
     "$P signed two conflicting accounts of the match, at frame $F."},
    {"wrong_state", Standing::proved,
     "$P signed a state for frame $F, or an earlier one, that does not follow from the inputs they "
     "signed. That is tampering, or the game is not deterministic."},
    {"other_inputs", Standing::local,
     "$P signed other inputs for player $S, before frame $F, than passed between us."},
    {"stopped_signing", Standing::local, "$P has sent no signature since frame $F."},
    {"input_dispute", Standing::dispute,
     "$P and another signer disagree on the inputs of player $S before frame $F."},
    {"state_dispute", Standing::dispute,
     "$P and another signer disagree on the state at or before frame $F, but not on the inputs."},
    {"invalid_checkpoint", Standing::dispute,
     "$P is the source of, or is named in, a checkpoint that is not signed for these keys, this "
     "match and its terms."},
    {"second_run", Standing::dispute, "$P has signatures from two runs of this match."},
    {"record_differs", Standing::dispute,
     "$P signed other inputs for player $S, before frame $F, than the replay has."},
    {"other_match", Standing::dispute, "The replay is of another match."},
    {"other_state", Standing::dispute,
     "$P went on from another state than the replay does, at a start, a join or a repair before "
     "frame $F."},
    {"repaired", Standing::dispute,
     "The match was repaired at or before frame $F, so its result does not follow from the inputs "
     "alone."},
}};

const KindInfo& info_of(FindingKind kind) noexcept {
  static constexpr KindInfo unknown{"unknown", Standing::dispute, "An unknown finding."};
  const auto index = static_cast<std::size_t>(kind);
  return index < kind_infos.size() ? kind_infos[index] : unknown;
}

}  // namespace

Standing Finding::standing() const noexcept {
  return info_of(kind).standing;
}

std::string Finding::to_string() const {
  std::string text(info_of(kind).sentence);
  const auto fill = [&](std::string_view mark, const std::string& value) {
    if (const std::size_t position = text.find(mark); position != std::string::npos) {
      text.replace(position, mark.size(), value);
    }
  };
  fill("$P", "Player " + std::to_string(player + 1));
  fill("$S", std::to_string(slot + 1));
  fill("$F", std::to_string(frame));
  return text;
}

std::string_view to_string(FindingKind value) noexcept {
  return info_of(value).name;
}

std::string_view to_string(Standing value) noexcept {
  switch (value) {
    case Standing::proved:
      return "proved";
    case Standing::local:
      return "local";
    case Standing::dispute:
      break;
  }
  return "dispute";
}

void Findings::add(FindingKind kind, std::size_t player, Frame frame,
                   std::optional<std::size_t> slot) noexcept {
  if (!has(kind, player)) {
    ROLLBACK_ASSERT(count_ < findings_.size());
    findings_[count_++] = {kind, static_cast<int>(player), frame,
                           slot ? static_cast<int>(*slot) : -1};
  }
}

bool Findings::has(FindingKind kind, std::size_t player) const noexcept {
  return std::ranges::any_of(all(), [&](const Finding& finding) {
    return finding.kind == kind && std::cmp_equal(finding.player, player);
  });
}

}  // namespace rollback::evidence
