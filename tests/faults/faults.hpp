#pragma once

#include "tests/faults/world.hpp"

namespace rollback::test::faults {

// Breaks something at random, and lets the match run on for a while.
void inject_fault(World& world);

// Leaves pauses, waits, repairs and joins unfinished for the finish to meet.
void stir_before_finish(World& world);

// Makes each casualty deaf or mute, or stops it. Once they have been timed out, they all crash.
void fail_for_good(World& world);

// Cuts the link between two machines that must survive, until the next heal().
void break_a_link(World& world);

// Ends every fault, and gives every link a short, steady delay.
void heal(World& world);

// The loss of one kind of message outlasts heal(), since no wait may depend on its end. Returns
// whether there was such a loss.
bool stop_losing_kinds(World& world);

}  // namespace rollback::test::faults
