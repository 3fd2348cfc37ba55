#include "src/room/doorman.hpp"

#include <algorithm>
#include <utility>

namespace rollback::detail {
namespace {

constexpr int max_cards_a_poll = 8;
constexpr int max_knocks_opened_a_poll = 2;

}  // namespace

Doorman::Doorman(RoomLinks& room, const Charter& charter) noexcept
    : room_(&room),
      inquiry_(make_inquiry(room.invite)),
      card_(seal_card(room.invite, {charter, room.identity.public_key(), room.build},
                      room.terms.room_secret)) {}

void Doorman::deliver(const Address& from, Bytes packet) noexcept {
  if (packet.size() == inquiry_.size() && same_secret(packet, inquiry_)) {
    if (cards_sent_ < max_cards_a_poll) {
      ++cards_sent_;
      room_->relay->send_to(from, card_);
    }
    return;
  }
  const std::optional<Knock> knock = check_knock(room_->invite, packet);
  if (!knock) {
    return;
  }
  for (const std::optional<GuestPlace>& place : places()) {
    if (place && place->knock == *knock) {
      room_->relay->send_to(from, place->come_in);
      return;
    }
  }
  if (knocks_opened_ == max_knocks_opened_a_poll) {
    return;
  }
  ++knocks_opened_;
  const std::optional<Caller> caller = open_knock(*knock, room_->identity);
  if (!caller) {
    return;
  }
  const Result<PairKey> key = room_->identity.pair_key(caller->key);
  if (const auto verdict = key ? judge(*knock, *caller, *key) : std::nullopt) {
    room_->relay->send_to(from, make_verdict(*key, *knock, *verdict));
  }
}

std::optional<Verdict> Doorman::judge(const Knock& knock, const Caller& caller,
                                      const PairKey& key) noexcept {
  if (caller.build != room_->build) {
    report(knock,
           Error(ErrorCode::other_version, "a guest with build \"", caller.build.text(),
                 "\" of the game was refused; this machine has \"", room_->build.text(), "\""));
    return Verdict::other_build;
  }
  auto place = std::ranges::find_if(
      places(), [&](const auto& taken) { return taken && taken->member.key == caller.key; });
  if (place != places().end()) {
    // One that has restarted only needs a new handshake, which it starts itself.
    const std::optional<Verdict> verdict = judge_rival(**place, knock);
    if (verdict == Verdict::twin) {
      report(knock, Error(ErrorCode::invalid_key,
                          "a guest was refused because a member of the room "
                          "has the same identity"));
    }
    if (verdict != Verdict::come_in) {
      return verdict;
    }
  } else {
    place = std::ranges::find_if(places(), [](const auto& taken) { return !taken; });
    if (room_->terms.locked || place == places().end()) {
      return room_->terms.locked ? Verdict::locked : Verdict::full;
    }
    const Address address = member_address(room_->invite, caller.key);
    if (!room_->connect_to(address, key, std::nullopt)) {
      return std::nullopt;
    }
    *place = GuestPlace{.member = {address, caller.key}, .knocked_at = room_->clock.now()};
  }
  (*place)->knock = knock;
  (*place)->knows_us = true;
  (*place)->come_in = make_verdict(key, knock, Verdict::come_in);
  return Verdict::come_in;
}

// Nothing until it is clear whether the machine that has the place is still there.
std::optional<Verdict> Doorman::judge_rival(GuestPlace& place, const Knock& knock) const noexcept {
  const Duration now = room_->clock.now();
  if (std::exchange(place.rival_knock, knock) != knock) {
    place.rival_since = now;
  }
  const Result<ChannelPeerStats> link = room_->channel->peer_stats(place.member.address);
  if (!link || link->silence >= silence_of_missing_member) {
    return Verdict::come_in;
  }
  const Duration last_heard = now - link->silence;
  return last_heard - place.rival_since >= silence_of_missing_member ? std::optional(Verdict::twin)
                                                                     : std::nullopt;
}

// A guest knocks until it has the answer.
void Doorman::report(const Knock& knock, const Error& refusal) noexcept {
  if (std::exchange(reported_, knock) != knock) {
    refusal_ = refusal;
  }
}

std::optional<Error> Doorman::next_refusal() noexcept {
  return std::exchange(refusal_, std::nullopt);
}

}  // namespace rollback::detail
