#include "src/room/match_board.hpp"

#include <algorithm>
#include <utility>

#include "src/basics/assert.hpp"

namespace rollback::detail {

void MatchBoard::announce(const StartMessage& start, bool seed_is_fair) noexcept {
  ROLLBACK_ASSERT(start.settings.size() <= announced_settings_.size());
  ROLLBACK_ASSERT(start.slot_count > 0 && start.slot_count <= taken_players_.size());
  std::ranges::copy(start.settings, announced_settings_.begin());
  announced_ = start;
  announced_.settings = Bytes(announced_settings_).first(start.settings.size());
  // A host could start matches unseen until it likes the seed.
  seed_is_fair_ = seed_is_fair && !is_new_;
  is_new_ = true;
}

void MatchBoard::set_seats(const SeatsMessage& seats) noexcept {
  const bool played = plays(own_);
  seats_ = seats;
  is_new_ = is_new_ || (!played && plays(own_));
  if (taken_ && taken_->number == seats.match) {
    taken_seats_.holders = seats.holders;
  }
}

SeatsMessage MatchBoard::seats_of(std::uint32_t match) const noexcept {
  return seats_.match == match ? seats_ : SeatsMessage{.match = match};
}

bool MatchBoard::plays(const Address& member) const noexcept {
  const SeatsMessage seats = seats_of(announced_.number);
  return std::ranges::count(std::span(announced_.slots).first(announced_.slot_count), member.id()) +
             std::ranges::count(std::span(seats.holders).first(announced_.slot_count),
                                member.id()) >
         0;
}

std::optional<std::size_t> MatchBoard::free_slot() const noexcept {
  const SeatsMessage seats = seats_of(announced_.number);
  for (std::size_t slot = 0; slot < announced_.slot_count; ++slot) {
    if (seats.is_open(slot) && seats.holders[slot] == 0) {
      return slot;
    }
  }
  return std::nullopt;
}

std::optional<MatchStart> MatchBoard::take() noexcept {
  if (!std::exchange(is_new_, false)) {
    return std::nullopt;
  }
  std::ranges::copy(announced_.settings, taken_settings_.begin());
  taken_seats_ = seats_of(announced_.number);
  taken_slots_ = announced_.slots;
  MatchStart start{.number = announced_.number,
                   .seed = announced_.seed,
                   .players = std::span(taken_players_).first(announced_.slot_count),
                   .settings = Bytes(taken_settings_).first(announced_.settings.size()),
                   .under_way = announced_.under_way,
                   .seed_is_fair = seed_is_fair_};
  for (std::size_t slot = announced_.slot_count; slot-- > 0;) {
    const Address address = Address::from_id(taken_slots_[slot]);
    const bool is_open = taken_seats_.is_open(slot);
    if (member_behind(address) == own_) {
      taken_players_[slot] = Player::local();
      start.local_player = static_cast<int>(slot);
      start.under_way = start.under_way || is_open;
    } else {
      taken_players_[slot] = is_open ? Player::reserved(address) : Player::remote(address);
    }
  }
  taken_ = start;
  return start;
}

Address MatchBoard::member_behind(const Address& player) const noexcept {
  for (std::size_t slot = 0; has_open_slots() && slot < taken_slots_.size(); ++slot) {
    if (taken_seats_.holders[slot] != 0 && taken_slots_[slot] == player.id()) {
      return Address::from_id(taken_seats_.holders[slot]);
    }
  }
  return player;
}

Address MatchBoard::player_of(const Address& member) const noexcept {
  for (std::size_t slot = 0; slot < taken_slots_.size(); ++slot) {
    if (taken_seats_.is_open(slot) && taken_seats_.holders[slot] == member.id()) {
      return Address::from_id(taken_slots_[slot]);
    }
  }
  return member;
}

}  // namespace rollback::detail
