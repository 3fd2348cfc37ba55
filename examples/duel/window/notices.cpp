#include "window/notices.hpp"

#include <algorithm>

#include "common/progress_text.hpp"
#include "window/app.hpp"

namespace duel {

void Notices::add(const std::string& text) {
  print(text);
  notices_.push_back({text, 4 * frames_per_second});
  if (notices_.size() > 2) {
    notices_.pop_front();
  }
}

void Notices::add(const rollback::Event& event) {
  using rollback::EventKind;
  // Event::to_string names a machine with no slot by its address. To a spectator, that is the host.
  rollback::Event named = event;
  named.player = std::max(event.player, 0);
  switch (event.kind) {
    case EventKind::interrupted:
    case EventKind::waiting_for_peer:
      hold(named.to_string());
      break;
    case EventKind::connected:
    case EventKind::resumed:
    case EventKind::disconnected:
    case EventKind::incompatible_session:
    case EventKind::player_joined:
      held_.clear();
      add(named.to_string());
      break;
    case EventKind::snapshot_loaded:
      held_.clear();
      add("Entered the match at frame " + std::to_string(event.frame) + '.');
      break;
    case EventKind::spectator_joined:
      add("A spectator is watching.");
      break;
    case EventKind::spectator_left:
      if (event.reason != rollback::EndReason::finished) {
        add("A spectator has left.");
      }
      break;
    case EventKind::desync_detected:
      if (event.count <= 1) {
        add("The game went out of sync at frame " + std::to_string(event.frame) +
            ", so the result may be wrong.");
      }
      break;
    default:
      add(event.to_string());
  }
}

void Notices::hold(const std::string& text) {
  if (held_ != text && !text.empty()) {
    print(text);
  }
  held_ = text;
}

void Notices::draw(Canvas& canvas) {
  const auto boxed = [&](int y, std::string_view text, const TextStyle& style) {
    const std::string_view line = text.substr(0, static_cast<std::size_t>(104 / style.size));
    const int width = ((6 * static_cast<int>(line.size())) + 8) * style.size;
    canvas.fill({Canvas::middle - (width / 2), y, width, 14 * style.size}, color::shade);
    canvas.text({Canvas::middle, y + (3 * style.size)}, line, style);
  };
  if (!held_.empty()) {
    boxed(174, held_, {color::white, 2});
  }
  int y = 310;
  for (Notice& notice : notices_) {
    boxed(y, notice.text, {});
    --notice.frames_left;
    y += 15;
  }
  std::erase_if(notices_, [](const Notice& notice) { return notice.frames_left <= 0; });
}

void draw_progress(Canvas& canvas, const rollback::Progress& progress) {
  canvas.fill({170, 210, 300, 16}, color::ink);
  canvas.fill({170, 210, static_cast<int>(300 * progress.done / progress.total), 16}, color::panel);
  canvas.text({Canvas::middle, 214}, common::progress_text(progress));
}

std::string explain(rollback::EndReason reason) {
  switch (reason) {
    case rollback::EndReason::left:
      return "A player left before the end.";
    case rollback::EndReason::timed_out:
      return "The connection was lost.";
    case rollback::EndReason::stalled:
      return "The match stood still for too long.";
    case rollback::EndReason::incompatible:
      return "The other side has another version of the game.";
    case rollback::EndReason::connect_timeout:
      return "The other side did not answer.";
    case rollback::EndReason::join_failed:
      return "The match did not take you back.";
    case rollback::EndReason::desynced:
      return "The game went out of sync.";
    default:
      return "The match stops here, with no winner.";
  }
}

std::string explain(const rollback::Error& error) {
  std::string sentence(error.message());
  if (!sentence.empty() && sentence[0] >= 'a' && sentence[0] <= 'z') {
    sentence[0] = static_cast<char>(sentence[0] - 'a' + 'A');
  }
  // One with several lines has its own punctuation, and may end in a command.
  return sentence.find('\n') != std::string::npos ? sentence : sentence + '.';
}

}  // namespace duel
