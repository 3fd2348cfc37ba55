#include <new>

#include <rollback/spectator_session.hpp>

#include "src/session/config_check.hpp"
#include "src/session/spectator_core.hpp"

namespace rollback {
namespace {

constexpr int max_buffer_frames = 256;

detail::SpectatorCore& as_spectator(detail::SessionCore& core) noexcept {
  return static_cast<detail::SpectatorCore&>(core);
}

}  // namespace

Result<SpectatorSession> SpectatorSession::create(const Config& config, int player_count,
                                                  std::span<const Address> hosts,
                                                  NonBlockingSocket& socket,
                                                  const SpectatorConfig& playback) {
  using detail::check_range;
  if (const Result<void> checked = detail::first_error({
          detail::check_config(config),
          check_range("player_count", player_count, 1, limits::max_players),
          check_range("the number of hosts", hosts.size(), 1, limits::max_hosts),
          check_range("SpectatorConfig::buffer_frames", playback.buffer_frames, 0,
                      max_buffer_frames),
          check_range("SpectatorConfig::max_steps", playback.max_steps, 1,
                      detail::max_spectator_steps),
      });
      !checked) {
    return checked.error();
  }
  const detail::StateLayout layout = detail::StateLayout::of(config);
  std::optional<Config> widened = layout.widen(config);
  if (widened && !layout.travels) {
    widened->protocol = Protocol::v2;  // A native host would offer states.
  }
  const Config& terms = widened ? *widened : config;
  CorePointer core(new (std::nothrow) detail::SpectatorCore(
      terms, static_cast<std::size_t>(player_count), playback));
  if (!core || core->arena.failed()) {
    return detail::out_of_memory(terms);
  }
  core->track(layout);
  if (const Result<void> connected = as_spectator(*core).connect(terms, hosts, socket);
      !connected) {
    return connected.error();
  }
  return SpectatorSession(std::move(core));
}

int SpectatorSession::buffered_frames() const noexcept {
  return as_spectator(core()).protocol().buffered();
}

Result<PeerStats> SpectatorSession::host_stats(const Address& host) const noexcept {
  const std::optional<PeerStats> stats = as_spectator(core()).protocol().stats(host);
  return stats ? Result<PeerStats>(*stats)
               : Error(ErrorCode::invalid_argument, "that address is not one of the hosts");
}

Result<void> SpectatorSession::add_spectator(const Address& address) noexcept {
  return core().add_spectator(address);
}

Result<void> SpectatorSession::remove_spectator(const Address& address) noexcept {
  return core().remove_spectator(address);
}

int SpectatorSession::spectator_count() const noexcept {
  return core().spectator_count();
}

}  // namespace rollback
