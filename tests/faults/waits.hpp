#pragma once

// One player's part in pauses and in waits for loading.

#include <map>
#include <optional>
#include <string>

#include <rollback/p2p_session.hpp>

namespace rollback::test::faults {

// Pairs the events that begin and end a wait, and times what lies between them.
class WaitLog {
public:
  void note(const Event& event);

  // After the events of each tick or poll.
  void check(const Config& config, Frame present, Duration now);

  [[nodiscard]] bool waiting() const { return !pauses_.empty() || !loads_.empty(); }

  std::string violation;  // The first one.

private:
  void require(bool holds, const char* complaint, int player);

  std::map<int, Frame> pauses_;     // By player: the frame that the match must stop before.
  std::map<int, Duration> paused_;  // By player, in the whole match.
  std::map<int, Duration> loads_;   // By player, in the present wait.
  std::optional<Duration> checked_at_;
};

// A game that loads a stage before some frame.
struct Loader {
  Frame frame = no_frame;
  Duration time{};  // With Duration::max(), it is ready only once it is alone.
  bool only_polls = false;
  std::optional<Duration> since{};
  bool ready = false;
};

}  // namespace rollback::test::faults
