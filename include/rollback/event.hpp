#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// Why a session ended, or why a machine was lost.
enum class EndReason {
  finished,         ///< The match was played to its last frame.
  left,             ///< A machine, this one or another, left on purpose.
  timed_out,        ///< A machine was silent for Config::disconnect_timeout.
  stalled,          ///< A machine was alive but held the match up for too long.
  incompatible,     ///< The machines differ in their settings, content or slots.
  connect_timeout,  ///< A machine did not answer within Config::connect_timeout.
  failed,           ///< A tick returned an error, on this machine or another.
  desynced,         ///< A synctest or replay differs from an earlier run, or two hosts differ.
  removed,          ///< A machine, this one or another, was kicked, or dropped by the others.
  no_agreement,     ///< Only in protocol v2: the survivors could not agree on a drop.
  join_failed,      ///< We were not let into the match within Config::connect_timeout.
};

/// What two machines disagree about.
enum class MismatchField {
  protocol_version,   ///< The oldest protocol version that each accepts; 3 is the native one.
  player_count,       ///< The number of players.
  input_size,         ///< Config::input_size.
  fps,                ///< Config::fps.
  max_prediction,     ///< Config::max_prediction.
  checksum_interval,  ///< Config::checksum_interval.
  features,           ///< Protocol feature bits, such as whether there is a content id at all.
  config_digest,      ///< The digest of the above, although they are equal.
  content_id,         ///< Config::content_id. The values are digests.
  player_slot,        ///< Who plays which slot. The values are the slot that we gave the other
                      ///< machine, and the one that it took.
  neutral_input,      ///< Config::neutral_input. The values are digests.
  player_list,        ///< Which machine plays the other slots. The values are digests.
  max_repairs,        ///< Config::max_repairs, which counts as 0 with OnDesync::report.
  pause_budget,       ///< Config::pause_budget, in milliseconds.
  starting_player,    ///< Config::starting_player, plus 1.
  exact_fps,          ///< Config::exact_fps, or else Config::fps, in millionths.
  memory_size,        ///< The size of Config::memory, or 0 without one.
  memory_portable,    ///< TrackedMemoryConfig::portable, as 1 or 0.
};

/// What is wrong with a state that another machine offered.
enum class StateFault {
  none,       ///< Nothing.
  too_large,  ///< It is larger than our Config::max_state_size.
  corrupt,    ///< It does not have the checksum that was promised.
  invalid,    ///< Game::is_valid refused it, or Game::load failed.
  unvouched,  ///< No second machine has the same checksum.
};

/// The first difference between this machine and another.
struct Mismatch {
  MismatchField field = MismatchField::protocol_version;  ///< What differs.
  std::uint64_t local = 0;                                ///< This machine's value.
  std::uint64_t remote = 0;                               ///< The other machine's value.
};

/// Another machine's Config::content_id, as it sent it. Event::to_string makes it safe to show.
struct ContentId {
  std::array<char, limits::max_content_id_size> bytes{};  ///< Only the first `size` count.
  std::size_t size = 0;                                   ///< Its length.

  /// The id itself.
  [[nodiscard]] std::string_view view() const noexcept { return {bytes.data(), size}; }
};

/// What happened.
enum class EventKind {
  connected,             ///< The handshake with `peer` is complete.
  interrupted,           ///< `peer` has been silent for Config::interrupt_timeout.
  resumed,               ///< `peer` is back after `interrupted` or `waiting_for_peer`.
  disconnected,          ///< `peer` is lost, for `reason`. Its last input is that of `frame`.
  incompatible_session,  ///< `peer` differs from us in `mismatch`. The session ends.
  desync_detected,       ///< `peer` has another checksum for `frame`; `count` times so far.
  desync_warning,        ///< `peer` has had ten mismatches. Advice only; raised once.
  waiting_for_peer,      ///< `peer` is alive but has held `frame` up for a second.
  large_datagram,        ///< A datagram of `count` bytes went to `peer`, and may be fragmented.
  recording_overflow,    ///< The recording had no room, and its replay stops before `frame`.
  player_joined,         ///< `peer` has entered the match, and plays from `frame` on.
  join_aborted,  ///< `peer` tried to enter the match at `frame`, and did not make it. Play goes on.
  snapshot_loaded,   ///< We joined with the state before `frame` from `peer`; see `local_checksum`.
  spectator_joined,  ///< `peer` has begun to watch through this machine.
  spectator_left,  ///< `peer` has lost its place, for `reason`; if `incompatible`, see `mismatch`.
  ticking_too_fast,  ///< This game ticks `count` times a second, far above Config::fps. Raised
                     ///< once.
  state_refused,     ///< We did not load the state before `frame` from `peer`, for `fault`.
  repaired,  ///< We play on from the agreed state before `frame`; `count` repairs so far. `peer`
             ///< had that state, or is empty if we kept ours. See `local_checksum`.
  paused,    ///< `player`, who may be local, has paused the match before `frame`.
  unpaused,  ///< That pause is over: `player` resumed, left, or used up Config::pause_budget.
  loading,   ///< We wait before `frame` for `peer` to load a stage or a state.
  loaded,    ///< We no longer wait for `peer` to load.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(EventKind value) noexcept;

/// Something that the game may want to show or log. EventKind says which fields apply.
struct Event {
  EventKind kind = EventKind::connected;   ///< What happened.
  Address peer{};                          ///< The other machine.
  int player = -1;                         ///< Its lowest slot, or -1.
  Frame frame = no_frame;                  ///< The frame concerned.
  EndReason reason = EndReason::finished;  ///< Why it was lost.
  Mismatch mismatch{};                     ///< What differs.
  Checksum local_checksum{};               ///< Our checksum of the state before `frame`.
  Checksum remote_checksum{};              ///< Theirs.
  std::uint64_t count = 0;                 ///< How many.

  /// With MismatchField::content_id, unless either machine has only protocol v2.
  std::optional<ContentId> remote_content_id{};

  StateFault fault = StateFault::none;  ///< Why a state was refused.

  /// A sentence that a player can read. It counts players from 1, and has no address, checksum or
  /// digest.
  [[nodiscard]] std::string to_string() const;

  /// One line for a log: the kind, and the fields that apply as `name=value`.
  [[nodiscard]] std::string to_log_string() const;
};

/// The same as Event::to_string.
[[nodiscard]] inline std::string to_string(const Event& event) {
  return event.to_string();
}

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(EndReason value) noexcept;

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(MismatchField value) noexcept;

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(StateFault value) noexcept;

}  // namespace rollback
