#include "src/protocol/v2/spectate/spectator.hpp"

#include <algorithm>
#include <new>

#include "src/basics/assert.hpp"
#include "src/protocol/v2/spectate/terms.hpp"

namespace rollback::detail {
namespace {

// A goodbye can overtake the last rows.
constexpr Duration wait_for_last_rows = std::chrono::milliseconds(500);

}  // namespace

Result<std::unique_ptr<SpectatorProtocol>> V2Spectator::create(
    const SpectatorParts& parts) noexcept {
  if (const Result<void> checked = check_hosts(parts); !checked) {
    return checked.error();
  }
  return std::unique_ptr<SpectatorProtocol>(new (std::nothrow) V2Spectator(parts));
}

Result<void> V2Spectator::check_hosts(const SpectatorParts& parts) noexcept {
  for (const Address& host : parts.hosts) {
    if (const Result<void> checked =
            check_spectator_link(host, parts.players, parts.config.input_size, parts.socket);
        !checked) {
      return checked.error();
    }
    if (std::ranges::count(parts.hosts, host) > 1) {
      return Error(ErrorCode::invalid_config, "a host is listed twice");
    }
  }
  return {};
}

V2Spectator::V2Spectator(const SpectatorParts& parts) noexcept
    : Inbox(parts.socket, parts.strangers, parts.stats, codec::HotJoin::off),
      context_(parts.arena, parts.config, parts.socket, parts.events,
               parts.players * parts.config.input_size),
      merger_(parts.arena, parts.players, parts.config.input_size),
      no_rows_(parts.arena, 0, 1) {
  const std::span<Host> hosts = parts.arena.take<Host>(parts.hosts.size(), [&](std::size_t index) {
    return Host{Link(parts.arena, context_,
                     {.peer = parts.hosts[index],
                      .player = -1,
                      .settings = spectator_settings(parts.config, parts.players),
                      .outgoing = &no_rows_,
                      .incoming_row_size = merger_.log().row_size()}),
                EarlyInputs(parts.arena)};
  });
  hosts_ = parts.arena.failed() ? std::span<Host>() : hosts;
  for (Host& host : hosts_) {
    listen_to(host.link);
  }
}

V2Spectator::~V2Spectator() {
  V2Spectator::close(EndReason::left);
  context_.socket->flush();
}

SpectatorProtocol::Stream V2Spectator::receive(Duration now) noexcept {
  context_.now = now;
  drain();
  for (Host& host : hosts_) {
    host.link.run_timers();
    // With no rows of our own, this is an acknowledgement, if one is owed.
    if (host.link.running()) {
      stream_.started = true;
      host.link.send_inputs({});
    }
    check_host(host);
  }
  context_.socket->flush();
  stream_.newest = merger_.log().newest();
  return stream_;
}

std::optional<RejectReason> V2Spectator::take(std::size_t from,
                                              const codec::Message& message) noexcept {
  Host& host = hosts_[from];
  const auto* goodbye = std::get_if<codec::Goodbye>(&message.body);
  if (goodbye != nullptr && !host.last_frame) {
    const InputReceiver& receiver = host.link.receiver();
    host.last_frame =
        last_frame_in(*goodbye, receiver.started() ? receiver.newest() : host.first - 1);
    host.finished_at = context_.now;
  }
  return host.link.take_control(message);
}

std::optional<RejectReason> V2Spectator::take_input(std::size_t from,
                                                    const codec::Input& input) noexcept {
  Host& host = hosts_[from];
  if (input.statuses.size() != merger_.log().players()) {
    return RejectReason::bad_statuses;
  }
  if (input.start_frame < 0) {
    return RejectReason::bad_frame;
  }
  if (!host.link.receiver().started()) {
    if (!wants_stream(from, input.start_frame)) {
      return std::nullopt;
    }
    // A host that hot-joined starts late. It is of use only once another has brought us that far.
    if (input.start_frame > merger_.log().newest() + 1) {
      if (std::ranges::count(hosts_, false, &Host::lost) == 1) {
        lose(host, EndReason::incompatible);
      }
      return RejectReason::bad_frame;
    }
    host.claims.begin_at(host.first);
  }
  if (host.link.receiver().leaves_gap(input)) {
    host.early.keep(input);
    return std::nullopt;
  }
  const std::optional<RejectReason> reason = take_rows(host, input);
  while (const auto early = host.early.take(host.link.receiver().newest() + 1)) {
    // A dispute closes every link.
    if (host.link.takes_input()) {
      count(take_rows(host, *early));
    }
  }
  return reason;
}

std::optional<RejectReason> V2Spectator::take_rows(Host& host, const codec::Input& input) noexcept {
  const NewRows rows = host.link.take_input(input, merger_.room_through());
  for (Frame frame = rows.first; frame <= rows.last && !stream_.end; ++frame) {
    // A packet's statuses count only if it has new rows.
    for (const std::size_t slot :
         frame == rows.first ? host.claims.merge(input.statuses) : SlotSet()) {
      merger_.freeze(slot, host.claims.freeze_frame(slot), frame - 1);
    }
    if (const auto dispute = merger_.add(frame, host.link.receiver().row(frame), host.claims)) {
      host.link.outbox().raise(*dispute);
      close(EndReason::desynced);
    }
  }
  return rows.rejection;
}

std::span<const Input> V2Spectator::take_frame() noexcept {
  ROLLBACK_ASSERT(buffered() > 0);
  const Frame frame = merger_.play_next();
  const FrameLog& log = merger_.log();
  for (std::size_t slot = 0; slot < log.players(); ++slot) {
    inputs_[slot] = {log.input(frame, slot), log.absent(frame).contains(slot)
                                                 ? InputStatus::disconnected
                                                 : InputStatus::confirmed};
  }
  return std::span(inputs_).first(log.players());
}

void V2Spectator::check_host(Host& host) noexcept {
  if (host.lost) {
    return;
  }
  if (!host.last_frame) {
    if (const std::optional<EndReason> reason = host.link.loss()) {
      lose(host, *reason);
    }
  } else if (merger_.log().newest() >= *host.last_frame) {
    close(EndReason::finished);
  } else if (context_.now - host.finished_at >= wait_for_last_rows) {
    lose(host, EndReason::left);
  }
}

void V2Spectator::lose(Host& host, EndReason reason) noexcept {
  host.lost = true;
  if (host.link.state() != Link::State::incompatible) {
    host.link.outbox().raise({.kind = EventKind::disconnected,
                              .frame = host.link.receiver().newest(),
                              .reason = reason});
  }
  host.link.close(reason);
  // A host that never answered says nothing about how the match ended.
  if (reason != EndReason::connect_timeout || !last_loss_) {
    last_loss_ = reason;
  }
  if (std::ranges::all_of(hosts_, &Host::lost)) {
    stream_.end = last_loss_;
  }
}

void V2Spectator::close(EndReason reason) noexcept {
  stream_.end = reason;
  for (Host& host : hosts_) {
    host.lost = true;
    host.link.close(reason);
  }
}

std::optional<PeerStats> V2Spectator::stats(const Address& host) const noexcept {
  const auto found = std::ranges::find_if(
      hosts_, [&](const Host& any) { return any.link.outbox().peer() == host; });
  return found == hosts_.end() ? std::nullopt : std::optional(found->link.stats());
}

}  // namespace rollback::detail
