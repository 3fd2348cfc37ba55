#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

#include <rollback/replay.hpp>

#include "src/basics/arena.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail {

// Copies of the newest states that have a checksum, for an incident file. The match's first state
// is one of them until it is the oldest of too many, so it takes no memory of its own.
class KeptStates {
public:
  struct State {
    std::span<std::byte> buffer;
    std::size_t size = 0;
    FrameChecksum identity{};

    [[nodiscard]] Bytes bytes() const noexcept { return buffer.first(size); }
  };

  KeptStates(Arena& arena, std::size_t capacity, std::size_t max_state_size) noexcept
      : states_(arena.take<State>(capacity, [&](std::size_t /*index*/) {
          return State{.buffer = arena.take<std::byte>(max_state_size)};
        })) {}

  // For the incident of a dispute. The first state is among them only if it is the disputed one.
  template <class Visit>
  void visit(Frame disputed, const Visit& visit) const {
    for (std::size_t age = holds_spare_first(disputed) ? 1 : 0; age < size(); ++age) {
      visit(states_[(added_ - size() + age) % states_.size()]);
    }
  }

  void add_first(const FrameChecksum& identity, Bytes bytes) noexcept {
    ROLLBACK_ASSERT(added_ == 0);
    first_ = identity.frame;
    add(identity, bytes, std::nullopt);
  }

  // When it is full the oldest state makes way, but not for one that is past the dispute.
  void add(const FrameChecksum& identity, Bytes bytes, std::optional<Frame> disputed) noexcept {
    const bool pinned = disputed && identity.frame > *disputed && !holds_spare_first(*disputed);
    if (states_.empty() || (pinned && size() == states_.size())) {
      return;
    }
    // The first frame may be a checksum frame, and then its state is an ordinary one.
    if (added_ == 1 && identity.frame == first_) {
      first_ = no_frame;
      return;
    }
    State& state = states_[added_++ % states_.size()];
    ROLLBACK_ASSERT(bytes.size() <= state.buffer.size());
    std::ranges::copy(bytes, state.buffer.begin());
    state.size = bytes.size();
    state.identity = identity;
  }

private:
  [[nodiscard]] std::size_t size() const noexcept { return std::min(added_, states_.size()); }

  [[nodiscard]] bool holds_spare_first(Frame disputed) const noexcept {
    return first_ != no_frame && first_ != disputed && added_ <= states_.size();
  }

  std::span<State> states_;
  std::size_t added_ = 0;
  Frame first_ = no_frame;
};

}  // namespace rollback::detail
