#include "online/character_select.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace duel {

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
    if (pick->bytes.size() != 1) {
      continue;
    }
    if (pick->bytes[0] == page_mark && std::ranges::count(pages_, pick->from) == 0) {
      pages_.push_back(pick->from);
    } else if (std::to_integer<std::size_t>(pick->bytes[0]) < roster.size() &&
               std::ranges::count(challengers_, pick->from, &Challenger::address) == 0) {
      challengers_.push_back({pick->from, static_cast<Character>(pick->bytes[0])});
    }
  }
  const auto is_gone = [&](const rollback::Address& guest) {
    return std::ranges::count(room_->members(), guest, &rollback::RoomMember::address) == 0;
  };
  std::erase_if(challengers_, [&](const Challenger& guest) { return is_gone(guest.address); });
  std::erase_if(pages_, is_gone);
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
  opponent_is_page_ = std::ranges::count(pages_, opponent.address) > 0;
  Terms terms = wishes_;
  terms.characters = {*own_, opponent.character};
  terms.input_delay = std::max(terms.input_delay, *delay);
  terms.allows_breaks = true;
  return room_->start_match(slots, terms.announcement());
}

}  // namespace duel
