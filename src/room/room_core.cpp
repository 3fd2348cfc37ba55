#include "src/room/room_core.hpp"

#include <utility>

namespace rollback::detail {

RoomCore::~RoomCore() {
  for (const RoomMember& member : members.items()) {
    // That socket needed our address, so it was probably made later, and is gone already.
    paths->remove_direct(member.address);
  }
  if (host || guest) {
    leave();
    channel->flush();
  }
}

Result<void> RoomCore::open(const RoomConfig& config, bool hosts, NonBlockingSocket& inner) {
  if (Result<void> opened = open_sockets(config, hosts, inner, *this); !opened) {
    return opened;
  }
  if (!hosts) {
    return guest.emplace(*this).begin();
  }
  terms.room_secret = random_secret();
  if (config.outlives_host) {
    terms.host_timeout =
        static_cast<std::uint32_t>(std::chrono::ceil<std::chrono::seconds>(timeout).count());
  }
  host.emplace(*this, make_charter(invite, identity, terms.room_secret));
  return {};
}

void RoomCore::deliver(const Address& from, Bytes packet) noexcept {
  if (failure) {
    return;
  }
  if (host) {
    host->doorman.deliver(from, packet);
  } else {
    guest->deliver(from, packet);
  }
}

void RoomCore::run() noexcept {
  if (const Result<RoomState> in_room = relay->status(); !in_room) {
    failure = failure.value_or(in_room.error());
  } else if (*in_room == RoomState::entered && !failure) {
    tend();
  }
  for (RoomMember& member : members.items()) {
    member.direct = paths->is_direct(member.address);
  }
}

void RoomCore::tend() noexcept {
  if (!terms_of(invite).is_long) {
    InviteAccess::set_relay(invite, RelayControl::view(*relay).relay);
  }
  if (const Result<void> tended = host ? host->tend() : guest->tend(); !tended) {
    failure = tended.error();
    leave();
    return;
  }
  if (const Charter* charter = guest ? guest->inheritance() : nullptr) {
    host.emplace(*this, *charter);
    guest.reset();
  }
  send_signals();
}

void RoomCore::leave_if_failed() noexcept {
  if (failure) {
    leave();
    RelayControl::leave(*relay);
  }
}

void RoomCore::leave() noexcept {
  if (std::exchange(has_left_, true)) {
    return;
  }
  if (host) {
    host->leave();
  } else {
    guest->leave();
  }
}

}  // namespace rollback::detail
