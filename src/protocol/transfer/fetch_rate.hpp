#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <rollback/types.hpp>

namespace rollback::detail {

// How fast to ask for a state. It speeds up until answers take longer than they did, which shows a
// queue before the inputs that share the path suffer from it. A little loss says nothing.
class FetchRate {
public:
  // Of the moment when a Fetch left.
  struct Stamp {
    Duration at{};
    std::uint64_t delivered = 0;
  };

  // The faster the rate grows, the further it overshoots before a queue shows.
  enum class Haste : std::uint8_t {
    gentle,
    brisk,  // Someone is waiting, and the state may be through before the path is full.
    free,   // The match itself waits for this state, so no input can be held up.
  };

  // What is known of a path beforehand.
  struct Path {
    Duration round_trip{};  // 0 if it is unknown.
    Haste haste = Haste::gentle;
  };

  FetchRate(Duration frame_time, const Path& path, Duration now) noexcept;

  // The bytes that may be asked for now, while `in_flight` are still to come.
  std::size_t allowance(std::size_t in_flight, Duration now) noexcept;
  Stamp spend(std::size_t bytes, Duration now) noexcept;

  // On a narrow path, even one full datagram holds the inputs up.
  [[nodiscard]] bool narrow() const noexcept;

  // The least time between two Fetches, and the time after which one is lost.
  [[nodiscard]] Duration spacing() const noexcept;
  [[nodiscard]] Duration timeout() const noexcept;

  // For the first Piece of each answer, and for every Piece.
  void note_answer(const Stamp& asked, Duration now) noexcept;
  void note_delivered(std::size_t bytes) noexcept;

  // When a Fetch is done with. `lost` is the part of it that never came, from 0 to 1.
  void note_outcome(const Stamp& asked, double lost, Duration now) noexcept;

private:
  [[nodiscard]] Duration round() const noexcept;
  [[nodiscard]] bool is_late(Duration round_trip) const noexcept;
  [[nodiscard]] double gain() const noexcept;
  void slow_down(Duration now) noexcept;

  Duration frame_time_;
  Haste haste_;
  double burst_;  // Bytes that may be asked for at once, however low the rate.
  double rate_;   // Bytes a second.
  double credit_;
  Duration credited_at_;
  std::uint64_t delivered_ = 0;
  double delivery_ = 0;  // The rate over the newest round trip.

  std::array<Duration, 3> latest_{};  // Round trips.
  Duration base_;
  Duration jitter_;
  Duration late_since_ = Duration::max();
  int samples_ = 0;
  int silences_ = 0;  // Timeouts since the last answer.
  double loss_ = 0;

  double capacity_ = 0;                     // The rate at which the path last seemed full.
  Duration recovers_at_ = Duration::min();  // Earlier Fetches cannot show that slowing helped.
  int slowdowns_ = 0;                       // In a row.
  Duration first_queue_{};                  // The round trip that began them.
};

}  // namespace rollback::detail
