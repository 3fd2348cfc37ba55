#include "online/character_select.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace duel {
namespace {

constexpr int pick_channel = 0;

}  // namespace

rollback::Result<std::optional<rollback::MatchStart>> CharacterSelect::update() {
  room_->poll();
  const rollback::Result<rollback::RoomState> status = room_->status();
  if (!status) {
    return status.error();
  }
  if (*status == rollback::RoomState::entered) {
    if (const rollback::Result<void> done = room_->is_host() ? start_when_ready() : send_pick();
        !done) {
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
  if (!own_) {
    return {};
  }
  const std::array pick{static_cast<std::byte>(*std::exchange(own_, std::nullopt))};
  return room_->channel().send(room_->members()[0].address, pick_channel, pick);
}

void CharacterSelect::read_picks() {
  while (const std::optional<rollback::ChannelMessage> pick = room_->channel().next_message()) {
    if (pick->bytes.size() == 1 && std::to_integer<std::size_t>(pick->bytes[0]) < roster.size() &&
        std::ranges::count(challengers_, pick->from, &Challenger::address) == 0) {
      challengers_.push_back({pick->from, static_cast<Character>(pick->bytes[0])});
    }
  }
  std::erase_if(challengers_, [&](const Challenger& guest) {
    return std::ranges::count(room_->members(), guest.address, &rollback::RoomMember::address) == 0;
  });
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
  terms.allows_breaks = true;
  return room_->start_match(slots, terms.announcement());
}

}  // namespace duel
