#include <array>
#include <cstdint>
#include <new>

#include <rollback/p2p_session.hpp>

#include "src/session/config_check.hpp"
#include "src/session/p2p_core.hpp"

namespace rollback {
namespace {

using Hold = detail::MatchProtocol::Hold;

class NoNetwork final : public NonBlockingSocket {
public:
  void send_to(const Address& /*to*/, Bytes /*datagram*/) noexcept override {}
  void receive(std::size_t /*max_attempts*/, DatagramSink& /*sink*/) noexcept override {}
};

detail::P2PCore& as_p2p(detail::SessionCore& core) noexcept {
  return static_cast<detail::P2PCore&>(core);
}

}  // namespace

Result<P2PSession> P2PSession::create(const Config& config, std::span<const Player> players,
                                      NonBlockingSocket& socket) {
  return make(config, players, socket, std::nullopt);
}

Result<P2PSession> P2PSession::join(const Config& config, std::span<const Player> players,
                                    NonBlockingSocket& socket, int coordinator) {
  return make(config, players, socket, coordinator);
}

Result<P2PSession> P2PSession::make(const Config& config, std::span<const Player> players,
                                    NonBlockingSocket& socket, std::optional<int> join_through) {
  if (const Result<void> checked = detail::check_config(config); !checked) {
    return checked.error();
  }
  const Result<detail::Roster> roster = detail::Roster::create(config, players, join_through);
  if (!roster) {
    return roster.error();
  }
  CorePointer core(new (std::nothrow) detail::P2PCore(config, *roster));
  if (!core || core->arena.failed()) {
    return detail::out_of_memory(config);
  }
  if (const Result<void> connected = as_p2p(*core).connect(config, socket); !connected) {
    return connected.error();
  }
  return P2PSession(std::move(core));
}

Result<P2PSession> P2PSession::create_local(const Config& config, int player_count) {
  if (const auto checked =
          detail::check_range("player_count", player_count, 1, limits::max_players);
      !checked) {
    return checked.error();
  }
  static NoNetwork no_network;
  const std::array<Player, limits::max_players> all_local{};
  return create(config, std::span(all_local).first(static_cast<std::size_t>(player_count)),
                no_network);
}

Result<void> P2PSession::finish(Frame last) noexcept {
  return as_p2p(core()).finish(last);
}

Frame P2PSession::checksum_frame_after(Frame frame) const noexcept {
  const std::int64_t interval = core().match.checksum_interval;
  const std::int64_t next = interval > 0 ? ((frame / interval) + 1) * interval : frame;
  return frame >= 0 && next < detail::Ending::last_possible_frame ? static_cast<Frame>(next)
                                                                  : frame;
}

void P2PSession::leave() noexcept {
  as_p2p(core()).leave();
}

Result<void> P2PSession::pause() noexcept {
  return as_p2p(core()).hold(Hold::pause);
}

Result<void> P2PSession::resume() noexcept {
  return as_p2p(core()).hold(Hold::resume);
}

Duration P2PSession::pause_time_left() const noexcept {
  return as_p2p(core()).protocol().pause_time_left();
}

Result<void> P2PSession::wait_at(Frame frame) noexcept {
  return as_p2p(core()).hold(Hold::wait_at, frame);
}

Result<void> P2PSession::ready() noexcept {
  return as_p2p(core()).hold(Hold::ready);
}

Result<void> P2PSession::set_input_delay(int player, int frames) noexcept {
  return as_p2p(core()).set_input_delay(player, frames);
}

std::optional<int> P2PSession::recommended_input_delay(int tolerated_rollback) const noexcept {
  return as_p2p(core()).protocol().advise_delay(tolerated_rollback);
}

std::optional<Protocol> P2PSession::protocol() const noexcept {
  return as_p2p(core()).protocol().kind();
}

Majority P2PSession::majority() const noexcept {
  return as_p2p(core()).protocol().majority();
}

Result<PeerStats> P2PSession::peer_stats(int player) const noexcept {
  const std::optional<PeerStats> stats = core().link_stats(player);
  return stats ? Result<PeerStats>(*stats) : detail::not_remote(player);
}

Result<void> P2PSession::kick(int player) noexcept {
  return as_p2p(core()).remove(player, detail::P2PCore::Removal::kick);
}

Result<void> P2PSession::ban(int player) noexcept {
  return as_p2p(core()).remove(player, detail::P2PCore::Removal::ban);
}

Result<void> P2PSession::add_spectator(const Address& address) noexcept {
  if (as_p2p(core()).joined_in_v2()) {
    return Error(ErrorCode::invalid_state,
                 "with Protocol::v2 a spectator starts at frame 0, and this machine joined the "
                 "match later");
  }
  return core().add_spectator(address);
}

Result<void> P2PSession::remove_spectator(const Address& address) noexcept {
  return core().remove_spectator(address);
}

int P2PSession::spectator_count() const noexcept {
  return core().spectator_count();
}

}  // namespace rollback
