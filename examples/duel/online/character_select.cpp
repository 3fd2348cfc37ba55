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
    read_messages();
    if (const rollback::Result<void> done = room_->is_host() ? start_when_ready() : send_pick();
        !done) {
      return done.error();
    }
  }
  const std::optional<rollback::MatchStart> start = room_->next_match();
  if (start) {
    own_.reset();
    told_host_.reset();
    challengers_.clear();
  }
  return start;
}

// Another member may have become the host since we told the last.
rollback::Result<void> CharacterSelect::send_pick() {
  const rollback::Address host = room_->members()[0].address;
  if (!own_ || std::exchange(told_host_, host) == host) {
    return {};
  }
  const std::array pick{static_cast<std::byte>(*own_)};
  return room_->channel().send(host, pick_channel, pick);
}

void CharacterSelect::read_messages() {
  while (const std::optional<rollback::ChannelMessage> message = room_->channel().next_message()) {
    pages_.note(*message);
    if (message->channel == pick_channel && message->bytes.size() == 1 &&
        std::to_integer<std::size_t>(message->bytes[0]) < roster.size() &&
        std::ranges::count(challengers_, message->from, &Challenger::address) == 0) {
      challengers_.push_back({message->from, static_cast<Character>(message->bytes[0])});
    }
  }
  std::erase_if(challengers_, [&](const Challenger& guest) {
    return std::ranges::count(room_->members(), guest.address, &rollback::RoomMember::address) == 0;
  });
  pages_.keep_only(room_->members());
}

rollback::Result<void> CharacterSelect::start_when_ready() {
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
