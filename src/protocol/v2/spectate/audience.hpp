#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "src/protocol/audience.hpp"
#include "src/protocol/frame_log.hpp"
#include "src/protocol/v2/link/link.hpp"
#include "src/protocol/v2/spectate/feed.hpp"

namespace rollback::detail {

// Serves spectators in protocol v2: a link and a feed for each, from one log of the match.
class V2Audience : public Audience {
public:
  static Result<std::unique_ptr<Audience>> create(const AudienceParts& host) noexcept;

  V2Audience(const V2Audience&) = delete;
  V2Audience& operator=(const V2Audience&) = delete;
  ~V2Audience() override;

  Result<void> add(const Address& address) noexcept override;
  bool remove(const Address& address) noexcept override;
  [[nodiscard]] int count() const noexcept override;
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;
  void deliver(const Address& from, Bytes datagram) noexcept override;
  void serve(std::optional<EndReason> ending, bool congested) noexcept override;

protected:
  // In frames.
  struct Reach {
    Frame history;
    Frame delay;
  };

  // What a spectator is to get. Protocol v2 never changes it.
  struct Service {
    bool streams = true;
    Frame limit = std::numeric_limits<Frame>::max();  // The last frame to send.
    bool may_end = true;  // Once it has every frame, it may be told of the end.
    std::optional<EndReason> refusal{};
  };

  struct Seat {
    Link link;
    Feed feed;
    bool taken = false;  // Once free, its link still tells the last spectator why, until reused.
    Duration touched_at = Duration::min();  // When it was taken, freed, or hailed by a newcomer.
    Duration seated_at{};
    Service service{};
  };

  static Result<Reach> reach_of(const AudienceParts& host) noexcept;
  V2Audience(const AudienceParts& host, Reach kept) noexcept;

  // Why no new spectator can be served.
  [[nodiscard]] virtual Result<void> check_start() const noexcept;
  virtual void welcome(Seat& /*seat*/) noexcept {}

  // Gets each message that the seat's link has admitted.
  virtual void overhear(Seat& /*seat*/, const codec::Message& /*message*/) noexcept {}

  Seat* seat_of(const Address& address) noexcept;
  void stream_from(Seat& seat, Frame first) noexcept;
  void count_rejected(std::optional<RejectReason> reason) noexcept;

  // The newest frame that spectators may have. It is before the first while the delay holds all.
  [[nodiscard]] Frame released() const noexcept;

  Arena& arena() noexcept { return arena_; }
  LinkContext& context() noexcept { return context_; }
  FrameLog& log() noexcept { return log_; }
  [[nodiscard]] const FrameLog& log() const noexcept { return log_; }
  [[nodiscard]] std::span<Seat> seats() const noexcept { return seats_; }
  [[nodiscard]] std::optional<EndReason> ending() const noexcept { return ending_; }
  [[nodiscard]] Duration load_timeout() const noexcept { return load_timeout_; }

private:
  Seat* vacate_seat() noexcept;
  bool takes_own_hail(const codec::Message& message) noexcept;
  static std::optional<RejectReason> take(Seat& seat, const codec::Message& message) noexcept;

  [[nodiscard]] std::optional<EndReason> reason_to_leave(const Seat& seat) const noexcept;
  void run_timers(Seat& seat) noexcept;
  void dismiss(Seat& seat, EndReason reason) noexcept;
  void report_departure(Seat& seat, EndReason reason) noexcept;  // Dismisses it, with an event.

  Arena arena_;
  EventQueue* events_;
  SessionStats* stats_;
  std::array<Address, limits::max_players> others_{};
  int max_prediction_;
  Frame delay_;
  Duration hail_for_;
  Duration load_timeout_;

  // The links' own events would read as news of the match, so they stop here.
  SessionStats link_stats_;
  EventQueue link_events_{link_stats_};
  LinkContext context_;
  FrameLog log_;
  RowRing no_rows_;
  Link blank_link_;
  std::span<Seat> seats_;
  std::size_t first_served_ = 0;

  std::optional<EndReason> ending_;
  Duration ended_at_{};
};

}  // namespace rollback::detail
