#include <rollback/event.hpp>

#include "src/basics/frame_time.hpp"
#include "src/basics/printable.hpp"

namespace rollback {
namespace {

std::string name_of(const Event& event) {
  if (event.player < 0 && event.peer == Address()) {
    return "The game";
  }
  if (event.player >= 0) {
    return "Player " + std::to_string(event.player + 1);
  }
  return event.kind == EventKind::spectator_joined || event.kind == EventKind::spectator_left
             ? "A spectator"
             : "The other machine";
}

// A version or a title tells a player something, and a hash does not.
bool holds_a_hash(std::string_view id) {
  constexpr std::size_t shortest_hash = 16;
  std::size_t digits = 0;
  for (std::size_t index = 0; index < id.size() && digits < shortest_hash; ++index) {
    const bool hex =
        std::string_view("0123456789abcdefABCDEF").find(id[index]) != std::string_view::npos;
    digits = hex ? digits + 1 : 0;
  }
  return digits == shortest_hash;
}

std::string rate_text(std::uint64_t rate) {
  std::string decimals = std::to_string(detail::rate_unit + (rate % detail::rate_unit)).substr(1);
  decimals.erase(decimals.find_last_not_of('0') + 1);
  return std::to_string(rate / detail::rate_unit) + (decimals.empty() ? "" : ".") + decimals;
}

std::string_view loss_text(EndReason reason) {
  switch (reason) {
    case EndReason::finished:
    case EndReason::left:
      return " left the match.";
    case EndReason::timed_out:
      return " lost the connection.";
    case EndReason::stalled:
      return " is disconnected: the match stood still for too long.";
    case EndReason::connect_timeout:
      return " did not answer. Check the address, the firewall and the key, if there is one.";
    case EndReason::removed:
      return " is no longer in the match.";
    case EndReason::no_agreement:
    case EndReason::join_failed:
    case EndReason::incompatible:
    case EndReason::failed:
    case EndReason::desynced:
      break;
  }
  return " is disconnected.";
}

std::string version_text(const std::optional<ContentId>& theirs) {
  const std::string sentence = " has a different version of the game";
  if (!theirs || holds_a_hash(theirs->view())) {
    return sentence + '.';
  }
  if (theirs->size == 0) {
    return sentence + ", which has no content id.";
  }
  // The C API promises that any event fits in ROLLBACK_TEXT_SIZE.
  constexpr std::size_t longest_id = 128;
  return sentence + ": " + std::string(detail::Quoted::start_of(theirs->view(), longest_id)) + '.';
}

std::string mismatch_text(const Event& event) {
  // As the handshake numbers them.
  constexpr std::uint64_t v2 = 2;
  constexpr std::uint64_t native = 3;
  constexpr std::uint64_t hot_join_bit = 1;
  constexpr std::uint64_t content_id_bit = 1U << 16U;

  const auto [field, local, remote] = event.mismatch;
  const std::uint64_t features = field == MismatchField::features ? local ^ remote : 0;
  if (field == MismatchField::content_id || (features & content_id_bit) != 0) {
    return version_text(event.remote_content_id);
  }
  if (features == hot_join_bit) {
    return (remote & hot_join_bit) != 0
               ? " lets players join in mid-match, and this game does not."
               : " does not let players join in mid-match, and this game does.";
  }
  if (field == MismatchField::protocol_version && local == native && remote == v2) {
    return " plays in protocol v2, and this game needs the native protocol. They may have to "
           "update.";
  }
  if (field == MismatchField::protocol_version && local == v2 && remote == native) {
    return " needs the native protocol, and this match is in protocol v2. Someone may have to "
           "update.";
  }
  if (field == MismatchField::neutral_input) {
    return " has a different input for pressing nothing. Use the same version of the game.";
  }
  if (field == MismatchField::starting_player) {
    return " expects the match to begin from another player's state.";
  }
  if (field == MismatchField::exact_fps) {
    return " plays at " + rate_text(remote) + " frames a second, and this game at " +
           rate_text(local) + '.';
  }
  if (field == MismatchField::features || field == MismatchField::config_digest) {
    return " has different settings. Use the same version of the game.";
  }
  const std::string advice = ". Every machine must list the players in the same order.";
  if (field == MismatchField::player_slot) {
    return " should play slot " + std::to_string(local) + " but claims slot " +
           std::to_string(remote) + advice;
  }
  if (field == MismatchField::player_list) {
    return " has a different list of players" + advice;
  }
  return " has different settings: " + std::string(to_string(field)) + " is " +
         std::to_string(local) + " here and " + std::to_string(remote) + " there.";
}

std::string_view fault_text(StateFault fault) {
  switch (fault) {
    case StateFault::too_large:
      return "is too large for this game.";
    case StateFault::corrupt:
      return "is damaged.";
    case StateFault::unvouched:
      return "no other machine confirms.";
    case StateFault::none:
    case StateFault::invalid:
      break;
  }
  return "this game cannot load.";
}

std::string predicate_of(const Event& event) {
  switch (event.kind) {
    case EventKind::connected:
      return " is connected.";
    case EventKind::interrupted:
      return " is not responding.";
    case EventKind::resumed:
      return " is back.";
    case EventKind::disconnected:
      return std::string(loss_text(event.reason));
    case EventKind::incompatible_session:
      return mismatch_text(event);
    case EventKind::desync_detected:
      return " is out of sync at frame " + std::to_string(event.frame) + '.';
    case EventKind::desync_warning:
      return " has been out of sync " + std::to_string(event.count) +
             " times. The result of this match may not be reliable.";
    case EventKind::waiting_for_peer:
      return " is holding the match up.";
    case EventKind::player_joined:
      return " joined the match.";
    case EventKind::join_aborted:
      return " could not join the match.";
    case EventKind::snapshot_loaded:
      return " sent us the game's state for frame " + std::to_string(event.frame) + '.';
    case EventKind::spectator_joined:
      return " is watching.";
    case EventKind::spectator_left:
      if (event.reason != EndReason::incompatible) {
        return " is no longer watching.";
      }
      // One that found no state to start from has the same settings.
      return event.mismatch.local != event.mismatch.remote || event.remote_content_id
                 ? mismatch_text(event)
                 : " could not watch this match.";
    case EventKind::ticking_too_fast:
      return " runs too fast, at " + std::to_string(event.count) +
             " ticks a second. Its loop should follow ticks_due() or frame_period().";
    case EventKind::large_datagram:
      return " was sent a packet of " + std::to_string(event.count) +
             " bytes, which some networks split or drop.";
    case EventKind::recording_overflow:
      return " ran out of room for its replay, which stops before frame " +
             std::to_string(event.frame) + ".";
    case EventKind::state_refused:
      return (event.player < 0 && event.peer == Address() ? " found a state in the replay that "
                                                          : " offered a game state that ") +
             std::string(fault_text(event.fault));
    case EventKind::repaired:
      return event.peer == Address() ? " is back in sync." : " brought this game back in sync.";
    case EventKind::paused:
      return " paused the match.";
    case EventKind::unpaused:
      return " is no longer pausing the match.";
    case EventKind::loading:
      return " is loading.";
    case EventKind::loaded:
      return " is no longer loading.";
  }
  return {};
}

}  // namespace

std::string Event::to_string() const {
  return name_of(*this) + predicate_of(*this);
}

}  // namespace rollback
