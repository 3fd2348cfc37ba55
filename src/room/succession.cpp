// How a guest sees that its host has gone, and who comes next. The relay gives the host's seat to
// the first heir that it hears, and a member agrees only if all before that one are silent to it
// too.

#include <algorithm>

#include "src/room/room_guest.hpp"

namespace rollback::detail {
namespace {

constexpr Duration follow_period = std::chrono::milliseconds(200);
constexpr Duration time_to_inherit = std::chrono::seconds(3);

Duration silence_of(const RoomLinks& room, const RoomMember& member) noexcept {
  const Result<ChannelPeerStats> link = room.channel->peer_stats(member.address);
  return link ? link->silence : Duration::max();
}

}  // namespace

Result<void> RoomGuest::watch_host() noexcept {
  const bool has_heirs = terms_of(room_->invite).outlives_host;
  if (has_heirs) {
    look_for_heir();
  }
  if (has_inherited_) {
    return {};
  }
  const Duration silence = silence_of(*room_, *host());
  RelayControl::set_host(*room_->relay,
                         {.number = room_->relay_number_of(host()->address),
                          .timeout = room_->terms.host_timeout,
                          .missing = host_has_left_ || silence >= silence_of_missing_member});
  // The first heir may fail just before its turn.
  const Duration hosts_timeout =
      std::min<Duration>(std::chrono::seconds(room_->terms.host_timeout), std::chrono::hours(24));
  const Duration limit = has_heirs ? (2 * hosts_timeout) + time_to_inherit : room_->timeout;
  if (silence >= limit) {
    return silence_of_host(*room_, limit);
  }
  if (follow_due_ && room_->clock.now() >= *follow_due_) {
    follow_due_ = room_->clock.now() + follow_period;
    room_->send(host()->address, FollowMessage{room_->board.announced().number},
                Delivery::sequenced);
  }
  return {};
}

// At the latest, it is this machine.
std::size_t RoomGuest::first_live_member() const noexcept {
  const std::span<const RoomMember> members = room_->members.items();
  std::size_t index = host_has_left_ ? 1 : 0;
  while (members[index].address != room_->local_address &&
         silence_of(*room_, members[index]) >= silence_of_missing_member) {
    ++index;
  }
  return index;
}

void RoomGuest::look_for_heir() noexcept {
  const std::span<const RoomMember> members = room_->members.items();
  const std::uint32_t seated = RelayControl::view(*room_->relay).host.number;
  const std::size_t first_live = first_live_member();
  for (std::size_t heir = first_live; heir > 0; --heir) {
    if (room_->relay_number_of(members[heir].address) == seated) {
      succeed(heir);
      return;
    }
  }
  if (members[first_live].address == room_->local_address) {
    RelayControl::set_rules(*room_->relay, room_->rules());
  } else {
    RelayControl::withdraw_rules(*room_->relay);
  }
}

void RoomGuest::succeed(std::size_t heir) noexcept {
  std::size_t index = 0;
  room_->members.erase_if([&](const RoomMember& member) {
    const bool has_gone = index++ < heir;
    if (has_gone) {
      room_->disconnect_from(member.address);
    }
    return has_gone;
  });
  host_has_left_ = false;
  has_inherited_ = host()->address == room_->local_address;
  follow_due_ = Duration::min();
  witness_ = {};
}

}  // namespace rollback::detail
