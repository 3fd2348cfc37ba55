#include <algorithm>
#include <new>

#include <rollback/synctest_session.hpp>

#include "src/diagnosis/synctest_core.hpp"
#include "src/session/config_check.hpp"

namespace rollback {
namespace {

constexpr std::size_t most_differences = 32;  // Where compare_states stops.

std::string_view likely_cause(SyncFault fault) {
  switch (fault) {
    case SyncFault::resimulation:
      return "Running the frame again gave another state. Look for something that the simulation "
             "reads but save() leaves out: a member, a global, a random source, a clock, or an "
             "uninitialised variable. Nor may the state depend on InputStatus::predicted.";
    case SyncFault::restore:
      return "Saving straight after load() gave another state: load() does not restore all that "
             "save() writes, or save() changes the state.";
    case SyncFault::unwritten_bytes:
      return "save() does not write these bytes. Padding holds leftovers that differ between "
             "machines.";
    case SyncFault::other_instance:
      return "A second instance of the game reached another state. Look for an address, an "
             "uninitialised member or padding, or something that save() leaves out.";
    case SyncFault::pointer:
      return "Addresses differ between machines. Store an index instead.";
    case SyncFault::save_changes_state:
      return "save() changes the game: the same frames gave another state with no save() between "
             "them. Machines save on different frames, so do any compacting, sorting or clearing "
             "in advance() instead.";
  }
  return {};
}

}  // namespace

std::string SyncFailure::to_string() const {
  std::string text;
  for (const Difference& difference : differences) {
    text.append("frame ").append(std::to_string(frame)).append(": ").append(difference.name);
    if (fault == SyncFault::pointer) {
      text.append(" is a pointer (").append(difference.first).append(")\n");
    } else {
      text.append(" was ").append(difference.first).append(", then ").append(difference.second) +=
          '\n';
    }
  }
  if (differences.size() >= most_differences && !ranges.empty()) {
    text.append("Every difference lies in: ");
    for (const Field& range : ranges) {
      text.append(range.name).append(&range == &ranges.back() ? ".\n" : ", ");
    }
  }
  if (checksums_agree) {
    text.append("Game::checksum leaves these bytes out. If they are harmless, set use_checksum.\n");
  }
  return text.append(likely_cause(fault));
}

Result<SyncTestSession> SyncTestSession::create(const Config& config, int player_count,
                                                const SyncTestConfig& checks) {
  const detail::StateLayout layout = detail::StateLayout::of(config, true);
  const std::optional<Config> widened = layout.widen(config);
  const Config& whole = widened ? *widened : config;
  if (const Result<void> checked = detail::first_error({
          detail::check_config(config),
          detail::check_range("player_count", player_count, 1, limits::max_players),
          detail::check_range("SyncTestConfig::check_distance", checks.check_distance, 0,
                              limits::max_prediction),
          detail::check_synctest_start(whole, checks),
          detail::StateComparer::check(checks.ignored, whole.max_state_size),
          config.memory != nullptr && checks.twin != nullptr
              ? Error(ErrorCode::invalid_config,
                      "a twin cannot share Config::memory; leave it null")
              : Result<void>(),
      });
      !checked) {
    return checked.error();
  }
  SyncTestConfig resolved = checks;
  if (resolved.check_distance == 0) {
    resolved.check_distance = std::max(config.max_prediction, 1);
  }
  resolved.find_pointers = checks.find_pointers && !layout.holds_pointers();
  CorePointer core(new (std::nothrow) detail::SyncTestCore(
      whole, static_cast<std::size_t>(player_count), resolved));
  if (core) {
    core->track(layout);
    if (core->tracked && layout.region->tracking() == Tracking::marks) {
      core->tracked->audit_marks(core->arena.take<std::byte>(layout.region->bytes().size()));
    }
  }
  if (!core || core->arena.failed()) {
    return detail::out_of_memory(whole);
  }
  if (layout.region != nullptr) {
    if (const Result<void> taken = core->region_claim.take(layout.region->claim); !taken) {
      return taken.error();
    }
  }
  return SyncTestSession(std::move(core));
}

Result<void> SyncTestSession::set_disconnected(int player, bool disconnected) noexcept {
  return static_cast<detail::SyncTestCore&>(core()).set_disconnected(player, disconnected);
}

std::optional<SyncFailure> SyncTestSession::failure(const Game& game) const {
  return static_cast<const detail::SyncTestCore&>(core()).failure(core().whole(game));
}

}  // namespace rollback
