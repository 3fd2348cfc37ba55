#pragma once

#include "tests/faults/world.hpp"

namespace rollback::test::faults {

// Starts some pauses, waits for loading and desyncs, so that the next fault meets them halfway.
void stir_states(World& world);

// Before a player's tick: its game's part in pauses and waits. Returns whether it only polls.
bool follow_holds(World& world, Machine& machine);

}  // namespace rollback::test::faults
