#pragma once

#include <deque>
#include <string>

#include <rollback/event.hpp>
#include <rollback/result.hpp>
#include <rollback/session.hpp>

#include "media/canvas.hpp"

namespace duel {

/// Tells the player about the connection, in plain words.
class Notices {
public:
  /// Shows a line for a few seconds.
  void add(const std::string& text);

  void add(const rollback::Event& event);

  /// Shows a line until an event says that the wait is over, or another replaces it.
  void hold(const std::string& text);

  /// Call it once a frame.
  void draw(Canvas& canvas);

private:
  struct Notice {
    std::string text;
    int frames_left = 0;
  };

  std::deque<Notice> notices_;
  std::string held_;
};

/// A line of text on a bar.
void draw_progress(Canvas& canvas, const rollback::Progress& progress);

/// Why a match ended with no winner.
std::string explain(rollback::EndReason reason);

/// An error's message as a sentence.
std::string explain(const rollback::Error& error);

}  // namespace duel
