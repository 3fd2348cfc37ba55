#include "window/pause_menu.hpp"

#include <chrono>
#include <string>

namespace duel {

rollback::Result<void> PauseMenu::toggle() {
  if (pausing_.at(own_slot_.value_or(0))) {
    return session_.resume();
  }
  if (session_.pause_time_left() == rollback::Duration()) {
    return rollback::Error(rollback::ErrorCode::invalid_state, "you have no pause time left");
  }
  return session_.pause();
}

void PauseMenu::note(const rollback::Event& event) {
  if (event.kind == rollback::EventKind::paused || event.kind == rollback::EventKind::unpaused) {
    pausing_.at(static_cast<std::size_t>(event.player)) = event.kind == rollback::EventKind::paused;
  }
}

void PauseMenu::draw() {
  if ((!pausing_[0] && !pausing_[1]) || session_.end_reason()) {
    return;
  }
  const std::size_t own = own_slot_.value_or(0);
  Canvas& canvas = app_.canvas;
  canvas.fill({138, 120, 364, 184}, color::gold);
  canvas.fill({140, 122, 360, 180}, color::night);
  canvas.text({Canvas::middle, 136}, "PAUSED", {color::gold, 4});
  if (own_slot_) {
    const std::string opponent = "Player " + std::to_string(2 - own);
    const std::string we = pausing_[1 - own] ? "you and " + opponent : "you";
    canvas.text({Canvas::middle, 180}, "by " + (pausing_[own] ? we : opponent), {color::white, 2});
    const auto left = std::chrono::ceil<std::chrono::seconds>(session_.pause_time_left());
    canvas.text({Canvas::middle, 208}, "Your pause time: " + std::to_string(left.count()) + " s",
                {color::grey, 2});
  }
  canvas.text({Canvas::middle, 246}, pausing_[own] ? "Enter: resume" : "Enter: pause as well",
              {color::green, 2});
  canvas.text({Canvas::middle, 272}, "Esc: leave the match", {color::green, 2});
}

}  // namespace duel
