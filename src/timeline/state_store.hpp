#pragma once

#include <rollback/game.hpp>
#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace rollback::detail {

// The states that a timeline can go back to. State `n` is the one before frame `n` is simulated.
class StateStore {
public:
  virtual ~StateStore() = default;

  // The frame of the newest state, or no_frame if there is none.
  [[nodiscard]] Frame newest() const noexcept { return newest_; }

  // Keeps the game's state, which is later than all others. If it fails, save_error() says why.
  [[nodiscard]] virtual bool save(Game& game, Frame frame) = 0;
  [[nodiscard]] virtual Error save_error() const noexcept = 0;

  // Gives the game the newest state at or before `frame`, forgets the later ones, and returns its
  // frame. The caller asks the game whether the load failed.
  virtual Frame load_at_or_before(Game& game, Frame frame) = 0;

  // The same frame, without loading. There must be such a state.
  [[nodiscard]] virtual Frame at_or_before(Frame frame) const noexcept = 0;

  // Of a state that is kept. Its bytes may live only until the next call.
  [[nodiscard]] virtual Bytes bytes_of(Frame frame) const noexcept = 0;
  [[nodiscard]] virtual Checksum checksum_of(const Game& game, Frame frame) const {
    return game.checksum(bytes_of(frame));
  }

  // No rollback will reach further back than `frame` any more.
  virtual void release_before(Frame frame) noexcept = 0;

  // The game has been given a state from elsewhere, so none of these leads to it.
  virtual void clear() noexcept = 0;

  // The only state, if there is one, is that of `frame` from now on.
  virtual void renumber(Frame frame) noexcept = 0;

protected:
  void set_newest(Frame frame) noexcept { newest_ = frame; }

private:
  Frame newest_ = no_frame;
};

}  // namespace rollback::detail
