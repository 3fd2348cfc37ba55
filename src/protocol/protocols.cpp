// The one place that chooses which protocol a session speaks.

#include <algorithm>
#include <new>
#include <utility>

#include "src/basics/checks.hpp"
#include "src/protocol/fallback.hpp"
#include "src/protocol/native/match.hpp"
#include "src/protocol/native/watch/audience.hpp"
#include "src/protocol/native/watch/spectator.hpp"
#include "src/protocol/v2/match.hpp"
#include "src/protocol/v2/sizes.hpp"
#include "src/protocol/v2/spectate/audience.hpp"
#include "src/protocol/v2/spectate/spectator.hpp"

namespace rollback::detail {
namespace {

using native::NativeMatch;

Result<void> check_native_sizes(const MatchParts& parts) noexcept {
  for (const Roster::Machine& machine : parts.roster.others()) {
    if (const std::size_t size = parts.socket.max_datagram_size(machine.address);
        size < NativeMatch::smallest_datagram) {
      return Error(ErrorCode::invalid_config, "Protocol::native needs datagrams of ",
                   NativeMatch::smallest_datagram, " bytes; the socket carries ", size);
    }
  }
  return {};
}

// What this configuration asks for that protocol v2 does not have.
Result<void> check_v2_suffices(const MatchParts& parts) noexcept {
  const Config& config = parts.config;
  if (config.on_desync == OnDesync::repair || config.starting_player >= 0) {
    return Error(ErrorCode::invalid_config,
                 config.starting_player >= 0 ? "Config::starting_player" : "OnDesync::repair",
                 " is not in protocol v2; it needs Protocol::native");
  }
  return check_v2_joins(parts);
}

// Without a content id, any implementation of v2 may come for a reserved slot.
bool should_offer_native(const MatchParts& parts) noexcept {
  const bool open_to_anyone =
      parts.config.content_id.empty() && !parts.roster.joining &&
      std::ranges::any_of(parts.roster.others(), &Roster::Machine::reserved);
  return parts.config.protocol == Protocol::automatic && !open_to_anyone &&
         check_native_sizes(parts);
}

}  // namespace

// The limit of v2 on inputs holds for both protocols, so that the choice never decides what fits.
Result<std::unique_ptr<MatchProtocol>> MatchProtocol::create(const MatchParts& parts) noexcept {
  const Result<void> v2_suffices = check_v2_suffices(parts);
  const bool requires_native = parts.config.protocol == Protocol::native ||
                               (parts.config.protocol == Protocol::automatic && !v2_suffices);
  const Result<void> checked = first_error(
      {check_row_sizes(parts), requires_native ? check_native_sizes(parts) : v2_suffices});
  if (!checked) {
    return checked.error();
  }
  if (!requires_native && !should_offer_native(parts)) {
    return std::unique_ptr<MatchProtocol>(new (std::nothrow) V2Match(parts));
  }
  std::unique_ptr<Fallback> fallback;
  if (!requires_native && parts.roster.machine_count > 0) {
    fallback.reset(new (std::nothrow) Fallback(parts));
    if (!fallback) {
      return std::unique_ptr<MatchProtocol>();
    }
  }
  return std::unique_ptr<MatchProtocol>(new (std::nothrow) NativeMatch(parts, std::move(fallback)));
}

Result<std::unique_ptr<SpectatorProtocol>> SpectatorProtocol::create(
    const SpectatorParts& parts) noexcept {
  return parts.config.protocol == Protocol::v2 ? V2Spectator::create(parts)
                                               : watch::NativeSpectator::create(parts);
}

Result<std::unique_ptr<Audience>> Audience::create(const AudienceParts& parts) noexcept {
  return parts.config.protocol == Protocol::v2 ? V2Audience::create(parts)
                                               : watch::NativeAudience::create(parts);
}

}  // namespace rollback::detail
