// Plays whole matches under random faults. Each is decided by its seed alone.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <string_view>

#include <rollback/hooks.hpp>

#include "tests/faults/checks.hpp"
#include "tests/faults/faults.hpp"
#include "tests/faults/signing.hpp"
#include "tests/faults/state_checks.hpp"
#include "tests/support/results.hpp"
#include "tests/support/seeds.hpp"

namespace rollback::test::faults {
namespace {

void play(std::uint64_t seed, Protocols protocols, bool verbose, Tally& tally) {
  World world(seed, protocols, verbose, tally);
  const Plan& plan = world.plan;
  // A start from a state is over within a second or so.
  world.run(up_to(world.random, plan.states() && world.random.chance(0.3) ? 500ms : 3s));
  for (std::size_t fault = 0; fault < plan.faults; ++fault) {
    inject_fault(world);
  }
  const bool fail_at_finish =
      plan.native() && !plan.casualties.empty() && world.random.chance(0.25);
  if (!plan.casualties.empty() && !fail_at_finish) {
    // In v2, survivors cannot agree on a machine that only some of them have had an input from.
    heal(world);
    check_recovery(world);
    must(world.network.set_conditions(plan.link));
  }
  if (plan.native() && plan.survivable && world.random.chance(0.4)) {
    break_a_link(world);
  }
  if (!plan.casualties.empty() && !fail_at_finish) {
    fail_for_good(world);
  }
  heal(world);
  check_recovery(world);
  if (stop_losing_kinds(world)) {
    check_recovery(world);
  }
  check_majority(world);
  check_no_drift(world);
  check_return(world);
  Frame ahead = fail_at_finish ? 10 : 0;
  if (plan.states() && world.random.chance(0.5)) {
    stir_before_finish(world);
    ahead = one_of(world.random, {0, 10, 70});
  }
  const Frame last = call_finish(world, ahead);
  if (fail_at_finish) {
    must(world.network.set_conditions(plan.link));
    world.run(up_to(world.random, 200ms));
    fail_for_good(world);
    heal(world);
  }
  check_ending(world, last);
  check_channels(world);
  check_agreement(world);
  check_repairs(world);
  tally.replays += check_replays(world);
  tally.signed_replays += check_signed_replays(world);
  tally.queue_drops += world.network.stats().queue_drops;
}

std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

void report_failure(const std::string& what, std::uint64_t seed) {
  std::printf("FAILED: %s. To see it again, give seed %s alone.\n", what.c_str(),
              std::to_string(seed).c_str());
  std::fflush(stdout);
}

void report_assertion(void* seed, const char* condition, const char* file, int line) {
  report_failure(std::string(file) + ":" + std::to_string(line) + " asserts " + condition,
                 *static_cast<const std::uint64_t*>(seed));
}

int play_all(Protocols protocols, std::uint64_t first, std::uint64_t count) {
  Tally tally;
  std::uint64_t failures = 0;
  for (std::uint64_t seed = first; seed - first < count; ++seed) {
    set_assertion_handler(report_assertion, &seed);
    try {
      play(seed, protocols, count == 1, tally);
    } catch (const World::Violation& violation) {
      ++failures;
      report_failure(violation.what(), seed);
    }
  }
  set_assertion_handler(nullptr);
  const auto show = [](const char* what, std::uint64_t value) {
    std::printf("%12s %s\n", std::to_string(value).c_str(), what);
  };
  show("matches", count);
  show("players' ticks that confirmed a frame", tally.frames);
  show("spectators' ticks that played a frame", tally.spectated_frames);
  show("losses of a machine that a session outlived", tally.drops);
  show("datagrams that a full uplink dropped", tally.queue_drops);
  show("joins", tally.joins);
  show("spectators that began with a state", tally.late_spectators);
  show("repairs that a session followed", tally.repairs);
  show("pauses that a session followed", tally.pauses);
  show("waits for a machine to load", tally.loads);
  show("replays that were played back", tally.replays);
  show("confirming ticks with a link that went through other machines", tally.detoured_frames);
  show("signed replays that were verified", tally.signed_replays);
  show("sessions that finished", tally.finishes);
  show("sessions that ended for another reason", tally.other_ends);
  show("failures", failures);
  // A long run that never got this far has tested less than it seems.
  const bool shallow =
      count >= 100 &&
      (tally.drops == 0 || tally.joins == 0 || tally.spectated_frames == 0 || tally.finishes == 0 ||
       tally.signed_replays == 0 || tally.queue_drops == 0 ||
       (protocols == Protocols::native && tally.detoured_frames == 0) ||
       (protocols == Protocols::states && std::min({tally.repairs, tally.pauses, tally.loads,
                                                    tally.replays, tally.late_spectators}) == 0));
  return failures > 0 || shallow ? 1 : 0;
}

}  // namespace
}  // namespace rollback::test::faults

int main(int argc, char** argv) {
  using namespace rollback::test::faults;
  constexpr std::array<std::string_view, 4> names{"native", "v2", "mixed", "states"};
  const auto protocols =
      static_cast<std::size_t>(std::ranges::find(names, argc > 1 ? argv[1] : "") - names.begin());
  const auto first = argc == 3 || argc == 4 ? number(argv[2]) : std::nullopt;
  const auto count = argc == 4 ? number(argv[3]) : std::optional<std::uint64_t>(1);
  if (protocols == names.size() || !first || !count) {
    std::fputs(
        "Usage: fault_sim native|states|v2|mixed SEED [COUNT]. One seed alone prints its story.\n",
        stderr);
    return 2;
  }
  return play_all(static_cast<Protocols>(protocols), *first, rollback::test::seeds(*count));
}
