// Making an audience, and who has a place in it.

#include "src/protocol/v2/spectate/audience.hpp"

#include <algorithm>
#include <cstdint>
#include <new>
#include <tuple>

#include "src/basics/assert.hpp"
#include "src/basics/checks.hpp"
#include "src/basics/frame_time.hpp"
#include "src/protocol/v2/spectate/terms.hpp"

namespace rollback::detail {
namespace {

constexpr std::uint64_t max_history_size = 1ULL << 30U;

Result<void> check_audience(const Config& config) noexcept {
  using std::chrono::floor;
  using std::chrono::seconds;
  return first_error({
      check_range("Config::max_spectators", config.max_spectators, 0, limits::max_spectators),
      check_range("Config::spectator_history, in seconds,",
                  floor<seconds>(config.spectator_history).count(), 1, 24 * 3600),
      check_range("Config::broadcast_delay, in seconds,",
                  floor<seconds>(config.broadcast_delay).count(), 0, 3600),
  });
}

Frame frames_in(Duration time, const Config& config) noexcept {
  const Duration frame_time = frame_time_of(config);
  return static_cast<Frame>((time + (frame_time / 2)) / frame_time);
}

}  // namespace

Result<V2Audience::Reach> V2Audience::reach_of(const AudienceParts& host) noexcept {
  const Config& config = host.config;
  if (const Result<void> checked = check_audience(config); !checked) {
    return checked.error();
  }
  const Reach kept{frames_in(config.spectator_history, config),
                   frames_in(config.broadcast_delay, config)};
  const std::uint64_t size = static_cast<std::uint64_t>(kept.history + kept.delay) *
                             ((host.players * config.input_size) + sizeof(SlotSet));
  if (config.max_spectators > 0 && size > max_history_size) {
    return Error(ErrorCode::invalid_config, "Config::spectator_history and broadcast_delay need ",
                 size, " bytes; the limit is ", max_history_size);
  }
  return kept;
}

Result<std::unique_ptr<Audience>> V2Audience::create(const AudienceParts& host) noexcept {
  const Result<Reach> kept = reach_of(host);
  if (!kept) {
    return kept.error();
  }
  if (host.config.max_spectators == 0) {
    return std::unique_ptr<Audience>();
  }
  std::unique_ptr<V2Audience> audience(new (std::nothrow) V2Audience(host, *kept));
  if (!audience || audience->arena_.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a Config::spectator_history of ",
                 kept->history, " frames");
  }
  return std::unique_ptr<Audience>(std::move(audience));
}

V2Audience::V2Audience(const AudienceParts& host, Reach kept) noexcept
    : events_(&host.events),
      stats_(&host.stats),
      max_prediction_(host.config.max_prediction),
      delay_(kept.delay),
      hail_for_(host.config.connect_timeout),
      load_timeout_(host.config.load_timeout),
      context_(arena_, host.config, host.socket, link_events_,
               host.players * host.config.input_size),
      log_(arena_, host.players, host.config.input_size, kept.history + kept.delay + 1),
      no_rows_(arena_, 0, 1),
      blank_link_(arena_, context_,
                  {.peer = {},
                   .player = -1,
                   .settings = spectator_settings(host.config, host.players),
                   .outgoing = &no_rows_,
                   .incoming_row_size = 0}),
      seats_(arena_.take<Seat>(
          static_cast<std::size_t>(host.config.max_spectators),
          [&](std::size_t) { return Seat{blank_link_, Feed(log_, max_prediction_, context_)}; })) {
  std::ranges::copy(host.others, others_.begin());
  context_.connect_timeout = Duration::max();
  // Not the ids and tokens that the session draws from the same seed.
  context_.random = Random(~context_.random.next());
}

Result<void> V2Audience::add(const Address& address) noexcept {
  if (auto checked =
          check_spectator_link(address, log_.players(), log_.input_size(), *context_.socket);
      !checked) {
    return checked;
  }
  if (std::ranges::find(others_, address) != others_.end()) {
    return Error(ErrorCode::invalid_argument,
                 "that address is a player's or a host's, so it cannot be a spectator's");
  }
  if (context_.socket->is_own_address(address)) {
    return Error(ErrorCode::invalid_argument,
                 "that address is this machine's own, so it cannot be a spectator's");
  }
  Seat* seat = seat_of(address);
  if (seat != nullptr && seat->taken) {
    return Error(ErrorCode::invalid_argument, "that spectator has already been added");
  }
  if (Result<void> checked = check_start(); !checked) {
    return checked;
  }
  context_.update_time();
  seat = seat != nullptr ? seat : vacate_seat();
  if (seat == nullptr) {
    return Error(ErrorCode::invalid_state, "all ", seats_.size(),
                 " places of Config::max_spectators are taken");
  }
  ROLLBACK_ASSERT(!seat->taken);
  *seat = {blank_link_, Feed(log_, max_prediction_, context_), true, context_.now, context_.now};
  seat->link.outbox() = Outbox(context_, address, -1);
  welcome(*seat);
  return {};
}

Result<void> V2Audience::check_start() const noexcept {
  if (log_.oldest() > 0) {
    return Error(ErrorCode::invalid_state,
                 "with Protocol::v2 a spectator starts at frame 0, and Config::spectator_history "
                 "now reaches back only to frame ",
                 log_.oldest());
  }
  return {};
}

void V2Audience::stream_from(Seat& seat, Frame first) noexcept {
  ROLLBACK_ASSERT(first >= log_.oldest() && first <= log_.newest() + 1);
  // The spectator may have rows of the present feed already.
  if (first != seat.feed.first()) {
    seat.feed = Feed(log_, max_prediction_, context_, first);
  }
  seat.service.streams = true;
}

// The one that has been free for longest, or else one whose spectator never came.
V2Audience::Seat* V2Audience::vacate_seat() noexcept {
  Seat& seat = *std::ranges::min_element(seats_, {}, [](const Seat& any) {
    return std::tuple(any.taken, any.taken && any.link.running(), any.touched_at);
  });
  if (seat.taken && (seat.link.running() || context_.now - seat.touched_at < hail_for_)) {
    return nullptr;
  }
  if (seat.taken) {
    report_departure(seat, EndReason::connect_timeout);
  }
  return &seat;
}

bool V2Audience::remove(const Address& address) noexcept {
  Seat* seat = seat_of(address);
  if (seat == nullptr || !seat->taken) {
    return false;
  }
  context_.update_time();
  dismiss(*seat, EndReason::removed);
  context_.socket->flush();
  return true;
}

int V2Audience::count() const noexcept {
  return static_cast<int>(std::ranges::count(seats_, true, &Seat::taken));
}

V2Audience::Seat* V2Audience::seat_of(const Address& address) noexcept {
  const auto found = std::ranges::find_if(
      seats_, [&](const Seat& seat) { return seat.link.outbox().peer() == address; });
  return found == seats_.end() || address == Address() ? nullptr : &*found;
}

}  // namespace rollback::detail
