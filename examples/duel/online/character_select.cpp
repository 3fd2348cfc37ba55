#include "online/character_select.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace duel {
namespace {

constexpr int pick_channel = 0;

// Says that this game has Terms::allows_breaks. The first release ignores it, as it is no pick.
constexpr std::array greeting{std::byte{'v'}, std::byte{2}};

}  // namespace

rollback::Result<std::optional<rollback::MatchStart>> CharacterSelect::update() {
  room_->poll();
  const rollback::Result<rollback::RoomState> status = room_->status();
  if (!status) {
    return status.error();
  }
  if (*status == rollback::RoomState::entered) {
    const bool hosting = room_->members()[0].address == room_->local_address();
    if (const rollback::Result<void> done = hosting ? start_when_ready() : send_pick(); !done) {
      return done.error();
    }
  }
  const std::optional<rollback::MatchStart> start = room_->next_match();
  if (start) {
    own_.reset();
    challengers_.clear();
  }
  return start;
}

rollback::Result<void> CharacterSelect::send_pick() {
  const rollback::Address host = room_->members()[0].address;
  if (!std::exchange(has_greeted_, true)) {
    if (const auto sent = room_->channel().send(host, pick_channel, greeting); !sent) {
      return sent;
    }
  }
  if (!own_) {
    return {};
  }
  const std::array pick{static_cast<std::byte>(*std::exchange(own_, std::nullopt))};
  return room_->channel().send(host, pick_channel, pick);
}

void CharacterSelect::read_picks() {
  while (const std::optional<rollback::ChannelMessage> pick = room_->channel().next_message()) {
    if (std::ranges::equal(pick->bytes, greeting) &&
        std::ranges::count(greeters_, pick->from) == 0) {
      greeters_.push_back(pick->from);
    }
    if (pick->bytes.size() == 1 && std::to_integer<std::size_t>(pick->bytes[0]) < roster.size() &&
        std::ranges::count(challengers_, pick->from, &Challenger::address) == 0) {
      challengers_.push_back({pick->from, static_cast<Character>(pick->bytes[0])});
    }
  }
  const auto is_gone = [&](const rollback::Address& address) {
    return std::ranges::count(room_->members(), address, &rollback::RoomMember::address) == 0;
  };
  std::erase_if(greeters_, is_gone);
  std::erase_if(challengers_, [&](const Challenger& guest) { return is_gone(guest.address); });
}

rollback::Result<void> CharacterSelect::start_when_ready() {
  read_picks();
  if (!own_ || challengers_.empty()) {
    return {};
  }
  const Challenger& opponent = challengers_.front();
  const std::array slots{room_->local_address(), opponent.address};
  const std::optional<int> delay =
      room_->channel().recommended_input_delay(wishes_.config(), slots);
  if (!delay) {
    return {};
  }
  Terms terms = wishes_;
  terms.characters = {*own_, opponent.character};
  terms.input_delay = std::max(terms.input_delay, *delay);
  terms.allows_breaks = greeters_.size() + 1 == room_->members().size();
  return room_->start_match(slots, terms.announcement());
}

}  // namespace duel
