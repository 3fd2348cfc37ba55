#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "src/protocol/fallback.hpp"
#include "src/protocol/match_protocol.hpp"
#include "src/protocol/native/inbox.hpp"
#include "src/protocol/native/notes.hpp"
#include "src/protocol/native/opening.hpp"

namespace rollback::detail::native {

// A match in the native protocol. A frame moves only Data. Everything else is looked at in a
// review: a few times a second while all is calm, and otherwise in every poll.
class NativeMatch final : public MatchProtocol {
public:
  // The least that a socket must carry.
  static constexpr std::size_t smallest_datagram = wire::largest_control + wire::Via::overhead;

  // With a `fallback`, the match goes on in protocol v2 if any machine lacks this one.
  NativeMatch(const MatchParts& parts, std::unique_ptr<Fallback> fallback) noexcept;
  ~NativeMatch() override;

  [[nodiscard]] std::optional<Protocol> kind() const noexcept override;

  void receive(Duration now) noexcept override;
  Horizon send(Frame newest) noexcept override;
  void resend() noexcept override;
  void send_checksum(Frame frame, const Checksum& checksum) noexcept override;

  void kick(std::size_t machine) noexcept override;
  void drop_stalled(std::size_t machine) noexcept override;
  void ban(std::size_t machine) noexcept override;
  void leave(Duration now) noexcept override;

  void end_after(Frame last) noexcept override { group_.last_frame = last; }
  bool deliver_last(std::optional<Frame> compared) noexcept override;
  void close(EndReason reason) noexcept override;

  [[nodiscard]] std::optional<Errand> errand() noexcept override;
  void finish_errand(const Errand::Outcome& outcome) noexcept override;
  [[nodiscard]] std::optional<Progress> progress() const noexcept override;
  void align_join(int frames) noexcept override { newcomer_.align(frames); }

  Result<void> hold(Hold request, Frame frame) noexcept override;
  [[nodiscard]] Duration pause_time_left() const noexcept override {
    return holds_.pauses.time_left();
  }
  [[nodiscard]] bool held() const noexcept override { return group_.held(); }
  [[nodiscard]] bool congested() const noexcept override { return courier_.congested(); }

  [[nodiscard]] SlotSet members() const noexcept override;
  [[nodiscard]] SlotSet playing() const noexcept override;
  [[nodiscard]] Majority majority() const noexcept override { return departures_.majority(); }
  [[nodiscard]] std::optional<Blame> blame() const noexcept override;
  [[nodiscard]] Leads leads() const noexcept override;
  [[nodiscard]] std::optional<int> advise_delay(int tolerated_rollback) const noexcept override;
  [[nodiscard]] PeerStats stats(std::size_t machine) const noexcept override;

private:
  void review() noexcept;
  Duration measure_time() noexcept;
  void review_founders(Duration elapsed) noexcept;
  void review_states(Duration elapsed) noexcept;
  Duration review_silence() noexcept;
  void start() noexcept;
  void send_states() noexcept;

  std::unique_ptr<Fallback> fallback_;
  int fps_;
  int window_;
  Duration next_review_at_{};
  Group group_;
  Duration calm_period_;  // No silence that is shorter calls for anything.
  std::optional<Duration> began_at_;
  Duration reviewed_at_{};
  Frame reviewed_settled_ = no_frame;
  bool started_ = false;
  Greeter greeter_;
  Departures departures_;
  Reporter reporter_;
  Courier courier_;
  Backlog backlog_;  // For this machine's own join, and then for those that it serves.
  Keeper keeper_;
  Holds holds_;
  Admissions admissions_;
  Notes notes_;
  Opening opening_;
  Newcomer newcomer_;
  Inbox inbox_;
};

}  // namespace rollback::detail::native
