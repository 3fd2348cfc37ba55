#pragma once

// Findings as short text, and the means to forge checkpoints.

#include <string>

#include <doctest/doctest.h>

#include "codec/channel_packets.hpp"
#include "src/evidence/checkpoint.hpp"
#include "src/evidence/terms.hpp"
#include "tests/evidence/loose_chunks.hpp"
#include "tests/evidence/signed_match.hpp"
#include "tests/support/records.hpp"

namespace rollback::test {

using evidence::Checkpoint;

// As in "proved wrong_state 1; dispute state_dispute 0", sorted.
inline std::string summary_of(const std::vector<evidence::Finding>& findings) {
  std::vector<std::string> parts;
  parts.reserve(findings.size());
  for (const evidence::Finding& finding : findings) {
    parts.push_back(std::string(to_string(finding.standing())) + " " +
                    std::string(to_string(finding.kind)) + " " + std::to_string(finding.player));
  }
  std::ranges::sort(parts);
  std::string text;
  for (const std::string& part : parts) {
    text += (text.empty() ? "" : "; ") + part;
  }
  return text;
}

inline std::string seen_by(SignedMatch::Machine& machine) {
  std::vector<evidence::Finding> findings;
  while (const std::optional<evidence::Finding> finding = machine.witness->next_finding()) {
    findings.push_back(*finding);
  }
  return summary_of(findings);
}

// With a fresh game, whose state is then in `result`.
inline evidence::Verdict judge(const SignedMatch& match, Bytes file, TallyGame* result = nullptr) {
  TallyGame game;
  return must(evidence::verify_replay(must(Replay::parse(file)),
                                      {.keys = match.keys,
                                       .match_id = match.setup.witness.match_id,
                                       .game = result != nullptr ? result : &game,
                                       .config = match.setup.config,
                                       .shared_part = match.setup.witness.shared_part,
                                       .accept_given_states = true}));
}

// Lets `edit(to, checkpoint)` change each checkpoint that a machine sends. Its own are signed anew.
template <class Edit>
void edit_checkpoints(SignedMatch& match, std::size_t cheater, Edit edit) {
  const evidence::Digests digests = digests_of(match);
  match[cheater].wire.edit = [=, players = match.keys.size()](std::uint64_t to,
                                                              std::span<std::byte> packet) {
    const auto decoded = codec::channel::decode(packet);
    if (const auto* fragment = std::get_if<codec::channel::Fragment>(&*decoded)) {
      Checkpoint checkpoint = *Checkpoint::read(fragment->bytes, players);
      edit(to, checkpoint);
      if (checkpoint.signer == cheater) {
        checkpoint.sign(digests.of(checkpoint.part), detail::SigningKey(identity_number(cheater)));
      }
      Checkpoint::Buffer written{};
      std::ranges::copy(checkpoint.write(written), packet.last(fragment->bytes.size()).begin());
    }
    return true;
  };
}

}  // namespace rollback::test
