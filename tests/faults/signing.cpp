#include "tests/faults/signing.hpp"

#include <algorithm>
#include <array>

#include "tests/evidence/signed_match.hpp"

namespace rollback::test::faults {
namespace {

const Identity& identity_of(std::size_t machine) {
  static const std::array identities{identity_number(0), identity_number(1), identity_number(2),
                                     identity_number(3)};
  return identities.at(machine);
}

std::vector<PublicKey> keys_of(const Plan& plan) {
  std::vector<PublicKey> keys;
  keys.reserve(plan.owners.size());
  for (const std::size_t owner : plan.owners) {
    keys.push_back(identity_of(owner).public_key());
  }
  return keys;
}

Bytes without_filler(Bytes state) {
  return state.first(sizeof(State));
}

// Only a machine that was dropped has signed something that the others' replays lack. In a native
// match, the two sides of a split may also have given a third machine different last frames,
// and only one side begins a new part at a join.
void judge(const World& world, std::size_t machine, const evidence::Finding& finding) {
  const bool from_a_drop =
      finding.kind == evidence::FindingKind::record_differs ||
      (world.plan.native() && (finding.kind == evidence::FindingKind::input_dispute ||
                               finding.kind == evidence::FindingKind::other_state));
  using enum evidence::FindingKind;
  const std::array from_an_upset{wrong_state, state_dispute, other_state, repaired};
  if (world.first_upset && std::ranges::count(from_an_upset, finding.kind) > 0) {
    return;
  }
  if (!from_a_drop || world.plan.keeps_everyone()) {
    throw World::Violation("machine " + std::to_string(machine) + " found: " + finding.to_string());
  }
}

}  // namespace

void start_signing(const World& world, Machine& machine, std::span<const Player> players) {
  const std::vector<PublicKey> keys = keys_of(world.plan);
  machine.witness = must(evidence::Witness::create(
      {.keys = keys,
       .recording = {.buffer_size = (1U << 17U) + (2 * world.script.state_size),
                     .history_size = 0,
                     .state_memory = 0},
       .shared_part = without_filler},
      identity_of(machine.index), machine.plan.config, players, *machine.player, *machine.history,
      *machine.channel));
}

void keep_signing(const World& world, Machine& machine, bool was_running) {
  if (was_running && !machine.running()) {
    must(machine.witness->sign_end(*machine.history, world.last_frame));
  }
  machine.witness->update();
  while (const std::optional<evidence::Finding> finding = machine.witness->next_finding()) {
    judge(world, machine.index, *finding);
  }
  std::vector<std::byte>& file = machine.history->signed_replay;
  std::array<std::byte, 512> buffer{};
  while (const std::size_t size = machine.player->drain_recording(buffer)) {
    file.insert(file.end(), buffer.data(), buffer.data() + size);
  }
}

std::uint64_t check_signed_replays(World& world) {
  const auto is_signed = [](const History& history) { return !history.signed_replay.empty(); };
  if (std::ranges::none_of(world.histories, is_signed)) {
    return 0;
  }
  world.run(1s);
  const std::vector<PublicKey> keys = keys_of(world.plan);
  std::uint64_t count = 0;
  for (const History& history : world.histories) {
    const Result<Replay> replay = Replay::parse(history.signed_replay);
    // A joiner writes no notes in protocol v2, or if it never got in.
    if (!is_signed(history) || replay->notes().empty()) {
      if (world.plan.native() && history.machine < world.plan.playing_machines &&
          history.end() > history.first()) {
        throw World::Violation("machine " + std::to_string(history.machine) + " signed nothing");
      }
      continue;
    }
    History game(history.machine, world.script);
    const evidence::Verdict verdict = must(evidence::verify_replay(
        *replay, {keys, 0, 0, &game, world.plan.machines[0].config, without_filler, true}));
    for (const evidence::Finding& finding : verdict.findings) {
      judge(world, history.machine, finding);
    }
    if (world.plan.keeps_everyone() && !world.first_upset && !verdict.finished) {
      throw World::Violation("a match that was played out is not vouched for");
    }
    ++count;
  }
  return count;
}

}  // namespace rollback::test::faults
