#pragma once

// The checks of repairs and replays. Each throws World::Violation.

#include <cstdint>

#include "tests/faults/world.hpp"

namespace rollback::test::faults {

// A state changes only at a repair, and machines that stay together leave it with the same one.
void check_repairs(const World& world);

// Once all is calm, machines that play together have one state.
void check_no_drift(World& world);

// Each recording plays back to the states that its machine had. Returns how many there were.
std::uint64_t check_replays(World& world);

}  // namespace rollback::test::faults
