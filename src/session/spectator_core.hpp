#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include <rollback/spectator_session.hpp>

#include "src/protocol/spectator_protocol.hpp"
#include "src/session/playback.hpp"
#include "src/session/session_core.hpp"

namespace rollback::detail {

// Plays the stream of a spectator protocol, at the pace that its buffer calls for.
class SpectatorCore final : public SessionCore {
public:
  SpectatorCore(const Config& config, std::size_t players,
                const SpectatorConfig& playback) noexcept;

  // The second step of creation.
  Result<void> connect(const Config& config, std::span<const Address> hosts,
                       NonBlockingSocket& socket) noexcept;

  Result<void> set_input(int player, Bytes input) noexcept override;
  Result<TickStatus> tick(Game& game) override;
  void poll() noexcept override;
  [[nodiscard]] Duration frame_period() const noexcept override { return playback_.period(); }
  [[nodiscard]] bool level() const noexcept override { return playback_.level(); }
  [[nodiscard]] Frame current_frame() const noexcept override { return current_; }
  [[nodiscard]] Frame confirmed_frame() const noexcept override { return current_ - 1; }
  [[nodiscard]] std::optional<Progress> progress() const noexcept override;
  Result<FinalState> final_state(Game& game) override;
  Error fail(Game& game, const Error& error) override;

  [[nodiscard]] const SpectatorProtocol& protocol() const noexcept { return *protocol_; }

private:
  Result<void> run_errands(Game& game);
  Result<Errand::Outcome> run(const Errand& errand, Game& game);
  void go_on_from(const Errand& errand);
  Result<void> play_frame(Game& game, bool hidden);

  // The state before the current frame, in `state_`.
  const Result<Bytes>& save_once(Game& game);

  Playback playback_;
  bool start_live_;
  std::span<std::byte> state_;
  std::optional<Result<Bytes>> saved_;  // Until the game changes.
  std::unique_ptr<SpectatorProtocol> protocol_;
  SpectatorProtocol::Stream stream_;
  Frame current_ = 0;
  bool stalling_ = false;
};

}  // namespace rollback::detail
