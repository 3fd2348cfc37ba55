#pragma once

#include <rollback/config.hpp>

#include "src/timeline/saved_states.hpp"
#include "src/timeline/state_store.hpp"

namespace rollback::detail {

// Keeps each state whole, as Game::save wrote it.
class CopiedStates final : public StateStore {
public:
  CopiedStates(Arena& arena, const Config& config) noexcept;

  static std::size_t states_needed(const Config& config) noexcept;

  // There must be a state.
  [[nodiscard]] Frame oldest() const noexcept { return states_.oldest().frame; }

  [[nodiscard]] bool save(Game& game, Frame frame) override;
  [[nodiscard]] Error save_error() const noexcept override { return save_error_; }
  Frame load_at_or_before(Game& game, Frame frame) override;
  [[nodiscard]] Frame at_or_before(Frame frame) const noexcept override {
    return find(frame).frame;
  }
  [[nodiscard]] Bytes bytes_of(Frame frame) const noexcept override;
  void release_before(Frame frame) noexcept override;
  void clear() noexcept override;
  void renumber(Frame frame) noexcept override;

private:
  bool refuse_newest(std::string_view reason) noexcept;
  [[nodiscard]] const SavedState& find(Frame at_or_before) const noexcept;

  SavedStates states_;
  Frame save_interval_;
  Error save_error_{ErrorCode::state_too_large};
};

}  // namespace rollback::detail
