#include <algorithm>
#include <utility>

#include <rollback/session.hpp>

#include "src/basics/frame_time.hpp"
#include "src/basics/inlining.hpp"
#include "src/protocol/audience.hpp"
#include "src/session/session_core.hpp"

namespace rollback {
namespace detail {

SessionCore::SessionCore(const Config& config, std::size_t players, SlotSet local_slots) noexcept
    : match{.players = players,
            .local_slots = local_slots,
            .input_size = config.input_size,
            .max_state_size = config.max_state_size,
            .fps = config.fps,
            .rate = rate_of(config),
            .max_prediction = config.max_prediction,
            .input_delay = config.input_delay,
            .checksum_interval = config.checksum_interval,
            .content_id_size = config.content_id.size(),
            .content_id = {},
            .max_repairs = config.on_desync == OnDesync::repair ? config.max_repairs : 0},
      clock(config.clock != nullptr ? config.clock : &steady_clock()),
      schedule(frame_time_of(config)) {
  std::ranges::copy(config.content_id, match.content_id.begin());
}

SessionCore::~SessionCore() = default;

Result<Bytes> SessionCore::present_state(Game& /*game*/) {
  return Error(ErrorCode::invalid_state, "this kind of session does not keep its present state");
}

void SessionCore::track(const StateLayout& layout) noexcept {
  if (layout.region != nullptr) {
    tracked.emplace(layout);
    has_extras = true;
  }
}

ROLLBACK_APART Result<TickStatus> SessionCore::tick_with_extras(Game& game) {
  Game& both = whole(game);
  const bool was_over = end_reason.has_value();
  Result<TickStatus> status = tick(both);
  if (audience) {
    serve_audience(both, status);
  }
  if (const auto write = tracked ? tracked->unmarked_write() : std::nullopt; write && !was_over) {
    end_reason = EndReason::failed;
    return Error(ErrorCode::invalid_state, "frame ", write->frame, " changed byte ", write->offset,
                 " of Config::memory without TrackedMemory::mark");
  }
  return status;
}

Result<void> SessionCore::open_to_spectators(const Config& config, std::span<const Address> others,
                                             NonBlockingSocket& socket) noexcept {
  // A native spectator would expect states.
  std::optional<Config> in_v2;
  if (tracked && !tracked->layout().travels) {
    in_v2.emplace(config).protocol = Protocol::v2;
  }
  auto created = Audience::create({in_v2 ? *in_v2 : config, match.players, others, socket, events,
                                   stats, match.may_begin_with_state, match.local_slots.empty()});
  if (!created) {
    return created.error();
  }
  audience = std::move(*created);
  has_extras = has_extras || audience;
  return {};
}

Result<void> SessionCore::add_spectator(const Address& address) const noexcept {
  return audience ? audience->add(address)
                  : Error(ErrorCode::invalid_state,
                          "this session has no places for spectators; set Config::max_spectators");
}

Result<void> SessionCore::remove_spectator(const Address& address) const noexcept {
  return audience && audience->remove(address)
             ? Result<void>()
             : Error(ErrorCode::invalid_argument, "there is no spectator at that address");
}

int SessionCore::spectator_count() const noexcept {
  return audience ? audience->count() : 0;
}

ROLLBACK_APART void SessionCore::serve_audience() {
  audience->serve(end_reason, congested());
}

ROLLBACK_APART void SessionCore::serve_audience(Game& game, Result<TickStatus>& status) {
  if (!end_reason && audience->lacks_state()) {
    // The audience can do without a state that does not fit.
    const Result<FinalState> state = final_state(game);
    audience->keep(state ? std::optional(*state) : std::nullopt);
    if (!state && state.error().code() == ErrorCode::game_failed) {
      status = fail(game, state.error());
    }
  }
  serve_audience();
}

Error SessionCore::fail(Game& /*game*/, const Error& error) {
  end_reason = EndReason::failed;
  return error;
}

Result<FinalState> SessionCore::final_state(Game& /*game*/) {
  return Error(ErrorCode::invalid_state, "this kind of session has no spectators");
}

Result<void> Observers::add(FrameObserver& observer) noexcept {
  if (std::ranges::find(observers_, &observer) != observers_.end()) {
    return Error(ErrorCode::invalid_argument, "that observer has already been added");
  }
  if (count_ == observers_.size()) {
    return Error(ErrorCode::invalid_state, "a session takes at most ", limits::max_observers,
                 " observers");
  }
  *std::ranges::find(observers_, nullptr) = &observer;
  ++count_;
  return {};
}

void Observers::remove(FrameObserver& observer) noexcept {
  if (const auto found = std::ranges::find(observers_, &observer); found != observers_.end()) {
    *found = nullptr;
    --count_;
  }
}

void Observers::notify(const ConfirmedFrame& confirmed) const noexcept {
  if (recorder_ != nullptr) {
    recorder_->on_confirmed(confirmed);
  }
  if (audience_ != nullptr) {
    audience_->on_confirmed(confirmed);
  }
  for (FrameObserver* observer : observers_) {
    if (observer != nullptr) {
      observer->on_confirmed(confirmed);
    }
  }
}

}  // namespace detail

namespace {

using Call = detail::SessionCore::Call;

ROLLBACK_RARE Result<TickStatus> refuse_tick() noexcept {
  return Error(
      ErrorCode::invalid_state,
      "tick was called from inside a tick or poll, or after the game threw an exception in one");
}

}  // namespace

void Session::CoreDeleter::operator()(detail::SessionCore* core) const noexcept {
  delete core;
}

Result<void> Session::set_input(int player, Bytes input) noexcept {
  return core_->set_input(player, input);
}

Result<TickStatus> Session::tick(Game& game) {
  // An exception leaves the mark on purpose: the game's state is then unknown.
  const Call outer = std::exchange(core_->call, Call::tick);
  Result<TickStatus> status =
      outer != Call::none ? refuse_tick()
                          : (core_->has_extras ? core_->tick_with_extras(game) : core_->tick(game));
  core_->call = outer;
  return status;
}

void Session::poll() noexcept {
  if (core_->call == Call::none) {
    core_->call = Call::poll;
    core_->poll();
    if (core_->audience) {
      core_->serve_audience();
    }
    core_->call = Call::none;
  }
}

std::optional<Event> Session::next_event() noexcept {
  return core_->events.pop();
}

Duration Session::frame_period() const noexcept {
  return core_->frame_period();
}

int Session::ticks_due() noexcept {
  return core_->schedule.ticks_due(core_->clock->now(), core_->frame_period(), core_->level());
}

double Session::frame_fraction() const noexcept {
  return core_->schedule.fraction();
}

Frame Session::current_frame() const noexcept {
  return core_->current_frame();
}

Frame Session::confirmed_frame() const noexcept {
  return core_->confirmed_frame();
}

std::optional<EndReason> Session::end_reason() const noexcept {
  return core_->end_reason;
}

std::optional<Progress> Session::progress() const noexcept {
  return core_->progress();
}

SessionStats Session::stats() const noexcept {
  SessionStats stats = core_->stats;
  stats.predicted_frames = std::max(current_frame() - 1 - confirmed_frame(), 0);
  return stats;
}

Result<void> Session::add_observer(FrameObserver& observer) noexcept {
  return core_->observers.add(observer);
}

void Session::remove_observer(FrameObserver& observer) noexcept {
  core_->observers.remove(observer);
}

}  // namespace rollback
