#pragma once

#include <rollback/observer.hpp>
#include <rollback/types.hpp>

namespace rollback::detail {

// What a session tells whatever records it: each confirmed frame, and each state that does not
// follow from the frames before it.
class Recording : public FrameObserver {
public:
  // Before the first confirmed frame, with a state that the game does not start in by itself.
  virtual void begin_with(Frame frame, Bytes state) noexcept = 0;

  // Before the first confirmed frame of a match: the state that a later desync may be traced to.
  virtual void keep_first_state(Frame frame, Bytes state, const Checksum& checksum) noexcept = 0;

  // Between frames `frame` - 1 and `frame`: the match goes on from this state.
  virtual void repair(Frame frame, Bytes state) noexcept = 0;
};

}  // namespace rollback::detail
