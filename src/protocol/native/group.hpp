#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/match_protocol.hpp"
#include "src/protocol/native/agreement.hpp"
#include "src/protocol/native/connections.hpp"
#include "src/protocol/native/streams.hpp"
#include "src/protocol/native/traffic.hpp"

namespace rollback::detail::native {

enum class Stage : std::uint8_t {
  connecting,  // Not every founder has answered.
  waiting,     // This machine has yet to be let into a match that is under way.
  playing,
  aborting,  // It will never start. The connections may still explain why.
  closed,    // Every connection has had its Bye, or has gone on in another protocol.
};

// What the notes have decided. It follows from the agreed rows alone, so it is the same everywhere.
struct Ledger {
  Frame admission = no_frame;  // These three are the rows of the newest valid notes.
  Frame keep = no_frame;       // No_frame again after a repair.
  Frame repair = no_frame;
  int repairs = 0;
  Frame pause_stop = no_frame;  // The frame that the newest pause stops before.
};

// The state of a native match. The other parts of the protocol are rules that work on it.
struct Group {
  Group(const MatchParts& parts, Decisions& session_decisions, bool& session_busy) noexcept
      : surroundings(parts.config, parts.socket, parts.events),
        layout(parts.roster),
        inputs(parts.inputs),
        decisions(session_decisions),
        busy(session_busy),
        stage(parts.roster.joining ? Stage::waiting : Stage::connecting),
        begins_with_state(parts.config.starting_player >= 0),
        streams(parts.arena, layout, parts.inputs),
        agreement(layout.machines, layout.self),
        connections(parts, surroundings, layout, agreement, streams.largest_row()),
        traffic(parts, surroundings, layout, streams, connections, stirred) {}

  [[nodiscard]] Duration now() const noexcept { return surroundings.now; }

  // The members that statuses are exchanged with.
  [[nodiscard]] SlotSet partners() const noexcept {
    return stage == Stage::waiting || stage == Stage::aborting
               ? SlotSet()
               : agreement.members() & connections.open();
  }

  // The same for Data. None flows while the founders fetch the state that names the first frame.
  [[nodiscard]] SlotSet correspondents() const noexcept {
    return stage == Stage::playing || (stage == Stage::connecting && !begins_with_state)
               ? agreement.members() & connections.open()
               : SlotSet();
  }

  // Whether the match stands still on purpose. A halt ends all but a repair.
  [[nodiscard]] bool held() const noexcept {
    return repairing || (inputs.present() >= hold_frame && stop_frame == Streams::never);
  }

  // A repair can be decided for a frame beyond a pause or a wait, which then come first.
  [[nodiscard]] bool at_repair() const noexcept {
    return repairing && inputs.confirmed() >= barrier;
  }

  // Whether frames are still to be played, and `machine` keeps the next one from settling.
  [[nodiscard]] bool lags(std::size_t machine) const noexcept {
    if (stage != Stage::playing || held()) {
      return overdue.contains(machine);
    }
    return settled < std::min(last_frame, stop_frame) && streams.newest(machine) == settled;
  }

  // The tick that reaches the first frame, or one that all wait at, sends inputs up to its delay.
  [[nodiscard]] bool may_be_loading(std::size_t machine) const noexcept {
    const Frame beyond_delay = streams.newest(machine) - limits::max_input_delay;
    return beyond_delay <= start_frame ||
           (beyond_delay <= load_frame && settled >= load_frame - Streams::longest_lead);
  }

  [[nodiscard]] wire::Waits waits_of(std::size_t member) const noexcept {
    return agreement.report(member).waits.value_or(wire::Waits());
  }

  // Raises `event` about a machine, which may be this one.
  void raise(std::size_t machine, const Event& event) const noexcept {
    connections[machine].port.raise(event);
  }

  // Before the start: the match will not be played.
  void abort(EndReason reason) noexcept {
    if (stage == Stage::connecting || stage == Stage::waiting) {
      stage = Stage::aborting;
      decisions.push({.kind = Decision::Kind::halt, .reason = reason});
    }
  }

  Surroundings surroundings;
  Layout layout;
  const InputHistory& inputs;
  Decisions& decisions;
  bool& busy;  // There may be an errand, or something to send besides Data.
  Stage stage;
  bool begins_with_state;
  bool stirred = true;  // Something has happened that the next poll must review.
  Streams streams;
  Agreement agreement;
  Connections connections;
  Traffic traffic;

  Frame settled = no_frame;           // We have every member's rows through it.
  Duration stalled_for{};             // Since that last rose.
  Frame last_frame = Streams::never;  // The session's.
  Frame stop_frame = Streams::never;  // With OnDisconnect::halt, the last one of a lost machine.
  Frame start_frame = 0;              // The founders' first.

  Ledger ledger;
  Frame barrier = Streams::never;     // No later frame settles until the next state is dealt with.
  Frame hold_frame = Streams::never;  // It is not simulated yet, for a pause or for loading.
  Frame load_frame = no_frame;        // The newest at which a machine may take its time.
  bool repairing = false;
  bool left_behind = false;  // We are held, and another member has long gone on.
  SlotSet awaited;           // The members that we are held for, as of this review.
  SlotSet overdue;           // Those of them whose time is up.

  // For our Status.
  std::optional<wire::Label> kept;
  std::optional<wire::Vote> vote;
  wire::Waits waits;

  std::uint32_t nonce = 0;  // This session's, if it joins.
  SlotSet on_trial;         // Admitted, and no row of theirs has come yet.
  SlotSet banned;
  SlotSet voters;   // The founders that a majority is counted among.
  SlotSet wanted;   // Those whose rows we ask everyone for.
  SlotSet relayed;  // Those of which we have taken rows from a third machine.
};

}  // namespace rollback::detail::native
