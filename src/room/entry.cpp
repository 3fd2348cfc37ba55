#include "src/room/entry.hpp"

#include <algorithm>
#include <utility>

namespace rollback::detail {
namespace {

constexpr Duration knock_period = std::chrono::milliseconds(200);

Error identity_in_use(std::string_view by) noexcept {
  return Error(ErrorCode::invalid_key, by,
               " has the same identity as this machine; each machine needs its own");
}

}  // namespace

Error silence_of_host(const RoomLinks& room, Duration silence) noexcept {
  const Result<void> sending = room.relay->send_status(RelaySocket::creator());
  return sending
             ? Error(ErrorCode::no_answer, "the host has not answered for ",
                     silence / std::chrono::seconds(1), " s")
             : Error(ErrorCode::no_answer, "cannot send to the host: ", sending.error().message());
}

Result<void> Entry::begin() noexcept {
  const InviteTerms& terms = terms_of(room_->invite);
  if (room_->invite.host() == room_->identity.public_key() && !terms.outlives_host) {
    return Error(ErrorCode::invalid_key,
                 "the invite cannot be used: it is our own; each machine needs its own identity");
  }
  if (!terms.is_long) {
    return {};
  }
  const Result<void> addressed = address_to(room_->invite.host());
  return addressed ? room_->connect_to(host_->address, *host_key_, RelaySocket::creator())
                   : addressed;
}

Result<void> Entry::address_to(const PublicKey& host) noexcept {
  if (host == room_->identity.public_key()) {
    return identity_in_use("the host");
  }
  const Result<PairKey> key = room_->identity.pair_key(host);
  if (!key) {
    return Error(ErrorCode::invalid_key, "the invite cannot be used: ", key.error().message());
  }
  if (host_) {
    room_->disconnect_from(host_->address);
  }
  host_ = {member_address(room_->invite, host), host};
  host_key_ = *key;
  // It fails only for a key of low order, which has no pair key either.
  knock_ = make_knock(room_->invite, host, {room_->identity.public_key(), room_->build});
  knock_due_ = Duration::min();
  verdict_.reset();
  return {};
}

void Entry::deliver(const Address& from, Bytes packet) noexcept {
  // Any member can make a card in a room that outlives its host, but only one has the host's seat.
  if (from.id() != RelayControl::view(*room_->relay).host.number) {
    return;
  }
  if (packet[0] == card_type && packet.size() == sizeof(SealedCard) &&
      !terms_of(room_->invite).is_long) {
    std::ranges::copy(packet, unread_card_.emplace().begin());
  } else if (const auto verdict =
                 knock_ ? check_verdict(*host_key_, *knock_, packet) : std::nullopt) {
    verdict_ = verdict;
    verdict_from_ = from;
  }
}

// A second card is that of an heir.
Result<void> Entry::read_card() noexcept {
  const std::optional<SealedCard> sealed = std::exchange(unread_card_, std::nullopt);
  if (!sealed || std::exchange(read_card_, *sealed) == *sealed) {
    return {};
  }
  const std::optional<HostCard> card = open_card(room_->invite, *sealed);
  if (!card || (host_ && host_->key == card->host)) {
    return {};
  }
  card_ = card;
  InviteAccess::complete(room_->invite, card->charter.founder);
  return address_to(card->host);
}

Result<void> Entry::follow_verdict() noexcept {
  switch (*std::exchange(verdict_, std::nullopt)) {
    case Verdict::full:
      return Error(ErrorCode::room_full, "the room is full");
    case Verdict::locked:
      return Error(ErrorCode::room_full, "the host has locked the room");
    case Verdict::other_build:
      return Error(ErrorCode::other_version, "the host has build \"",
                   card_ ? card_->build.text() : "", "\" of the game, and this machine has \"",
                   room_->build.text(), "\"");
    case Verdict::twin:
      return identity_in_use("a member of the room");
    case Verdict::come_in:
      break;
  }
  return room_->envelope->network_address(host_->address.id())
             ? Result<void>()
             : room_->connect_to(host_->address, *host_key_, verdict_from_);
}

Result<void> Entry::tend() noexcept {
  const Duration now = room_->clock.now();
  began_at_ = began_at_.value_or(now);
  Result<void> tended = read_card();
  if (tended && verdict_) {
    tended = follow_verdict();
  }
  if (tended && now - *began_at_ >= room_->timeout) {
    return silence_of_host(*room_, room_->timeout);
  }
  if (tended && now >= knock_due_) {
    knock_due_ = now + knock_period;
    if (!card_ ? !terms_of(room_->invite).is_long : terms_of(room_->invite).outlives_host) {
      room_->relay->send_to(RelaySocket::creator(), make_inquiry(room_->invite));
    }
    if (knock_) {
      room_->relay->send_to(RelaySocket::creator(), knock_->bytes());
    }
  }
  return tended;
}

}  // namespace rollback::detail
