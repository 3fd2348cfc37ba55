#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "src/protocol/match_protocol.hpp"
#include "src/session/ending.hpp"
#include "src/session/errand_runner.hpp"
#include "src/session/haste_watch.hpp"
#include "src/session/loss_notices.hpp"
#include "src/session/match_phase.hpp"
#include "src/session/pacer.hpp"
#include "src/session/session_core.hpp"
#include "src/session/stall_watch.hpp"
#include "src/timeline/copied_states.hpp"
#include "src/timeline/input_sampler.hpp"
#include "src/timeline/timeline.hpp"
#include "src/timeline/tracked_states.hpp"

namespace rollback::detail {

// Wires a timeline and a protocol into a match. It knows nothing of the wire.
class P2PCore final : public SessionCore, private FrameObserver {
public:
  P2PCore(const Config& config, const Roster& roster) noexcept;

  // The second step of creation.
  Result<void> connect(const Config& config, NonBlockingSocket& socket);

  Result<void> set_input(int player, Bytes input) noexcept override {
    return sampler_.set_input(player, input);
  }
  Result<TickStatus> tick(Game& game) override;
  void poll() noexcept override;
  [[nodiscard]] Duration frame_period() const noexcept override { return pacer_.period(); }
  [[nodiscard]] bool level() const noexcept override { return pacer_.level(); }
  [[nodiscard]] Frame current_frame() const noexcept override { return timeline_.current(); }
  [[nodiscard]] Frame confirmed_frame() const noexcept override { return timeline_.confirmed(); }
  [[nodiscard]] std::optional<PeerStats> link_stats(int player) const noexcept override;
  [[nodiscard]] std::optional<Progress> progress() const noexcept override {
    return end_reason ? std::nullopt : protocol_->progress();
  }
  void align_join(int frames) noexcept override { protocol_->align_join(frames); }
  Result<Bytes> present_state(Game& game) override { return timeline_.present_state(whole(game)); }
  Result<FinalState> final_state(Game& game) override;
  [[nodiscard]] bool congested() const noexcept override { return protocol_->congested(); }

  Result<void> set_input_delay(int player, int frames) noexcept {
    return sampler_.set_delay(player, frames);
  }

  [[nodiscard]] const MatchProtocol& protocol() const noexcept { return *protocol_; }

  // There a spectator starts at frame 0, so this machine can have none.
  [[nodiscard]] bool joined_in_v2() const noexcept { return joined_in_v2_; }

  Result<void> finish(Frame last) noexcept;
  void leave() noexcept;
  Result<void> hold(MatchProtocol::Hold request, Frame frame = no_frame) noexcept;

  enum class Removal { kick, ban };
  Result<void> remove(int player, Removal how) noexcept;

private:
  StateStore& choose_store(const Config& config) noexcept;
  Result<void> open_links(const Config& config, NonBlockingSocket& socket) noexcept;

  // The steps of a tick, in order.
  void receive() noexcept;
  Result<void> prepare(Game& game);  // Until the first frame.
  bool pace() noexcept;              // Returns whether to skip this tick.
  Result<TickStatus> play(Game& game);
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;
  void wait(bool skipped) noexcept;
  bool ready_to_end() noexcept;

  void follow_decisions() noexcept;
  void move_to(MatchPhase phase) noexcept;
  void end(EndReason reason) noexcept;
  Error fail(Game& game, const Error& error) override;

  MatchPhase phase_ = MatchPhase::connecting;
  bool prepared_ = false;
  bool joined_in_v2_ = false;
  Duration now_;  // Read once for a whole tick or poll.
  Roster roster_;
  InputHistory inputs_;
  CopiedStates states_;
  std::unique_ptr<TrackedStates> tracked_states_;  // With Config::memory, around those.
  Timeline timeline_;
  ErrandRunner errands_;
  InputSampler sampler_;
  Pacer pacer_;
  HasteWatch haste_;
  StallWatch stall_;
  Ending ending_;
  LossNotices losses_;
  std::unique_ptr<MatchProtocol> first_protocol_;
  MatchProtocol* protocol_ = nullptr;  // That one, or its successor.
};

// For a call that names a player who is local, or does not exist.
Error not_remote(int player) noexcept;

}  // namespace rollback::detail
