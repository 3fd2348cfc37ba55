#pragma once

// The checks that span machines. Each throws World::Violation.

#include "tests/faults/world.hpp"

namespace rollback::test::faults {

// Whether `history` had `machine` as absent at `frame`.
bool lacks(const World& world, const History& history, std::size_t machine, Frame frame);

// Runs until every session either plays at a healthy speed, steadily, or has ended.
void check_recovery(World& world);

// If one match is going on, a machine that is out of it can come back.
void check_return(World& world);

// Of two groups that play apart, at most one holds the majority.
void check_majority(World& world);

// Tells the players to finish, that many frames past the furthest of them. Returns the last frame.
Frame call_finish(World& world, Frame ahead);

// Runs until every session has ended.
void check_ending(World& world, Frame last);

// Every side channel between two machines that are up still delivers.
void check_channels(World& world);

// Sessions that were in one match at a frame confirmed the same state for it.
void check_agreement(const World& world);

}  // namespace rollback::test::faults
