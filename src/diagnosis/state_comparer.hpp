#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <rollback/synctest_session.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/checks.hpp"

namespace rollback::detail {

// Decides which differences between two states count in a synctest.
class StateComparer {
public:
  static Result<void> check_count(std::size_t ignored) noexcept {
    return check_range("the number of ignored ranges", ignored, 0, 4096);
  }
  static Result<void> check(std::span<const Field> ignored, std::size_t max_state_size) noexcept;

  // The ranges of `checks` have passed check().
  StateComparer(Arena& arena, const SyncTestConfig& checks) noexcept;

  // The ignored ranges of `second` become those of `first`, so that no report names them.
  [[nodiscard]] bool same(const Game& game, Bytes first, std::span<std::byte> second) const;

  // Whether another value at `offset` would be a difference. `scratch` has room for the state.
  [[nodiscard]] bool counts(const Game& game, Bytes state, std::size_t offset,
                            std::span<std::byte> scratch) const;

  [[nodiscard]] bool ignores(std::size_t offset) const noexcept;

private:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::span<Range> ignored_;
  bool use_checksum_;
};

// The differences and the ranges of a failure between two states.
SyncFailure failure_between(const Game& game, SyncFault fault, Frame frame, Bytes first,
                            Bytes second);

}  // namespace rollback::detail
