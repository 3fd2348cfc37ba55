#include "tests/faults/state_checks.hpp"

#include <algorithm>

#include <rollback/replay_session.hpp>

#include "tests/faults/checks.hpp"
#include "tests/support/results.hpp"

namespace rollback::test::faults {
namespace {

[[noreturn]] void fail(const History& history, const std::string& what, Frame frame) {
  throw World::Violation("machine " + std::to_string(history.machine) + " " + what + " at frame " +
                         std::to_string(frame));
}

bool repaired_at(const History& history, Frame frame) {
  return history.has(frame - 1) && history.has(frame) &&
         std::ranges::count(history.repairs, frame) > 0;
}

bool are_together(const World& world, const History& one, const History& other, Frame frame) {
  return one.has(frame) && other.has(frame) && one.at(frame).hash == other.at(frame).hash &&
         !lacks(world, one, other.machine, frame) && !lacks(world, other, one.machine, frame);
}

void check_no_leaps(const History& one) {
  for (Frame frame = one.first() + 1; frame < one.end(); ++frame) {
    if (one.at(frame).drift_before != one.at(frame - 1).drift && !repaired_at(one, frame)) {
      fail(one, "changed its state without a repair", frame);
    }
  }
}

// With every machine there to vote, the outcome is known.
void check_winner(const World& world, const History& history, Frame frame) {
  std::vector<std::uint64_t> votes;  // In the order of the machines' lowest slots.
  std::uint32_t seen = 0;
  for (const std::size_t owner : world.plan.owners) {
    const History* voter = world.machines[owner].history;
    if (voter == nullptr || !voter->has(frame - 1)) {
      return;
    }
    if ((std::exchange(seen, seen | (1U << owner)) >> owner) % 2 == 0) {
      votes.push_back(voter->at(frame - 1).drift);
    }
  }
  const auto support = [&](std::uint64_t vote) { return std::ranges::count(votes, vote); };
  if (history.at(frame).drift_before != std::ranges::max(votes, {}, support)) {
    fail(history, "took a state that lost the vote", frame);
  }
}

// Only a transfer that is too slow excuses that.
void check_none_gave_up(const World& world, Frame frame) {
  if (world.an_uplink_was_narrow || world.script.state_size > 20'000) {
    return;
  }
  for (const History& history : world.histories) {
    if (history.machine < world.plan.playing_machines && history.has(frame - 1) &&
        history.has(frame) && !repaired_at(history, frame)) {
      fail(history, "gave up a repair", frame);
    }
  }
}

void check_followed(const World& world, const History& viewer, Frame frame) {
  const auto had_it = [&](const History& host) {
    return std::ranges::count(world.plan.machines[viewer.machine].hosts, host.machine) > 0 &&
           std::ranges::count(host.repairs, frame) > 0 &&
           (!host.has(frame) || host.at(frame).drift_before == viewer.at(frame).drift_before);
  };
  if (std::ranges::none_of(world.histories, had_it)) {
    fail(viewer, "followed a repair that none of its hosts made", frame);
  }
}

void check_none_missed(const World& world, const History& viewer) {
  const History& host = *world.machines[world.plan.machines[viewer.machine].hosts[0]].history;
  for (const Frame frame : host.repairs) {
    if (viewer.has(frame) && host.has(frame) &&
        viewer.at(frame).drift_before != host.at(frame).drift_before) {
      fail(viewer, "missed a repair", frame);
    }
  }
}

void check_replay(const World& world, const History& history) {
  const Replay replay = must(Replay::parse(history.replay));
  const ReplayInfo& info = replay.info();
  if (info.first_frame != history.first() || info.first_frame + info.frame_count != history.end()) {
    fail(history, "has a replay that ends", info.first_frame + info.frame_count);
  }
  History game(history.machine, world.script);
  game.upsets = history.upsets;
  ReplaySession session = must(ReplaySession::create(world.plan.machines[history.machine].config,
                                                     static_cast<int>(world.plan.owners.size()),
                                                     replay, {.keyframe_memory = 0}));
  must(session.add_observer(game));
  while (must(session.tick(game)) != TickStatus::ended) {
  }
  if (!game.violation.empty() || session.end_reason() != EndReason::finished) {
    fail(history, "has a replay that fails: " + game.violation, game.end());
  }
  for (Frame frame = history.first(); frame < history.end(); ++frame) {
    if (!game.has(frame) || game.at(frame).hash != history.at(frame).hash ||
        game.at(frame).drift != history.at(frame).drift) {
      fail(history, "differs from its replay", frame);
    }
  }
}

}  // namespace

void check_repairs(const World& world) {
  for (const History& one : world.histories) {
    check_no_leaps(one);
    if (one.machine >= world.plan.playing_machines && world.plan.keeps_everyone() && !one.refused) {
      check_none_missed(world, one);
    }
    for (const Frame frame : one.repairs) {
      if (!repaired_at(one, frame)) {
        continue;
      }
      if (one.machine >= world.plan.playing_machines) {
        check_followed(world, one, frame);
        continue;
      }
      if (world.plan.keeps_everyone()) {
        check_winner(world, one, frame);
        check_none_gave_up(world, frame);
      }
      // Rows that were sent before the repair may still hold a machine that was lost during it.
      for (const History& other : world.histories) {
        if (repaired_at(other, frame) && are_together(world, one, other, frame + 100) &&
            one.at(frame).drift_before != other.at(frame).drift_before) {
          fail(one, "was repaired unlike machine " + std::to_string(other.machine), frame);
        }
      }
    }
  }
}

void check_no_drift(World& world) {
  const auto apart = [&]() -> const History* {
    for (Machine& one : world.machines) {
      for (Machine& other : world.machines) {
        if (!one.player || !other.player || !one.running() || !other.running()) {
          continue;
        }
        const Frame frame = std::min(one.history->end(), other.history->end()) - 1;
        if (are_together(world, *one.history, *other.history, frame) &&
            one.history->at(frame).drift != other.history->at(frame).drift) {
          return one.history;
        }
      }
    }
    return nullptr;
  };
  // In lockstep, the next checksum may be many seconds away.
  for (int tries = 0; const History* history = apart(); ++tries) {
    if (tries == 5) {
      fail(*history, "is still not repaired", history->end());
    }
    check_recovery(world);
  }
}

std::uint64_t check_replays(World& world) {
  for (Machine& machine : world.machines) {
    machine.close_recording();
  }
  std::uint64_t count = 0;
  for (const History& history : world.histories) {
    if (!history.replay.empty() && history.end() > history.first()) {
      check_replay(world, history);
      ++count;
    }
  }
  return count;
}

}  // namespace rollback::test::faults
