#include "src/room/host_card.hpp"

#include <algorithm>

#include "codec/cursor.hpp"

namespace rollback::detail {
namespace {

constexpr std::size_t card_size =
    (2 * PublicKey::size) + sizeof(VerifyingKey) + (2 * sizeof(Signature)) + Room::max_build_size;
constexpr std::size_t card_box_offset = 1 + crypto_secretbox_NONCEBYTES;
static_assert(sizeof(SealedCard) == card_box_offset + crypto_secretbox_MACBYTES + card_size);

// The label keeps a signature from meaning anything else, and the MAC ties it to this room.
Digest statement(const Invite& invite, std::string_view label, Bytes first,
                 Bytes second = {}) noexcept {
  return sha256({bytes_of(label), invite_mac(invite, label, {}), first, second});
}

Digest charter_statement(const Invite& invite, const VerifyingKey& room_key) noexcept {
  return statement(invite, "rollback charter 2", room_key);
}

Digest host_statement(const Invite& invite, const HostCard& card) noexcept {
  return statement(invite, "rollback host 2", card.host.bytes(), card.build.bytes());
}

Secret card_key(const Invite& invite) noexcept {
  Secret key;
  InviteAccess::derive(invite, "rollback card 2", {}, key.bytes);
  return key;
}

}  // namespace

Inquiry make_inquiry(const Invite& invite) noexcept {
  Inquiry inquiry{inquiry_type};
  std::ranges::copy(invite_mac(invite, "rollback inquiry 2", {}), inquiry.begin() + 1);
  return inquiry;
}

Charter make_charter(const Invite& invite, const Identity& founder,
                     const Secret& room_secret) noexcept {
  Charter charter{founder.public_key()};
  std::ranges::copy(SigningKey(room_secret).public_half(), charter.room_key.begin());
  charter.signature = SigningKey(founder).sign(charter_statement(invite, charter.room_key));
  return charter;
}

SealedCard seal_card(const Invite& invite, const HostCard& card,
                     const Secret& room_secret) noexcept {
  std::array<std::byte, card_size> plain{};
  codec::WriteCursor out(plain);
  out.bytes(card.charter.founder.bytes());
  out.bytes(card.host.bytes());
  out.bytes(card.build.bytes());
  out.bytes(card.charter.room_key);
  out.bytes(card.charter.signature);
  out.bytes(SigningKey(room_secret).sign(host_statement(invite, card)));

  SealedCard sealed{card_type};
  fill_random(std::span(sealed).subspan(1, crypto_secretbox_NONCEBYTES));
  crypto_secretbox_easy(raw(sealed) + card_box_offset, raw_const(plain), plain.size(),
                        raw_const(sealed) + 1, raw_const(card_key(invite).bytes));
  return sealed;
}

std::optional<HostCard> open_card(const Invite& invite, const SealedCard& sealed) noexcept {
  std::array<std::byte, card_size> plain{};
  if (crypto_secretbox_open_easy(raw(plain), raw_const(sealed) + card_box_offset,
                                 sealed.size() - card_box_offset, raw_const(sealed) + 1,
                                 raw_const(card_key(invite).bytes)) != 0) {
    return std::nullopt;
  }
  codec::ReadCursor in(plain);
  const Result<PublicKey> founder = PublicKey::from_bytes(in.bytes(PublicKey::size));
  const Result<PublicKey> host = PublicKey::from_bytes(in.bytes(PublicKey::size));
  const std::optional<BuildName> build = BuildName::read(in.bytes(Room::max_build_size));
  if (!founder || !host || !build || *founder != invite.host() ||
      (!terms_of(invite).outlives_host && *host != *founder)) {
    return std::nullopt;
  }
  HostCard card{{*founder}, *host, *build};
  Signature signature{};
  in.fill(card.charter.room_key);
  in.fill(card.charter.signature);
  in.fill(signature);
  const bool vouched =
      verify_signature(card.charter.signature, charter_statement(invite, card.charter.room_key),
                       *founder) &&
      verify_signature(signature, host_statement(invite, card), card.charter.room_key);
  return vouched ? std::optional(card) : std::nullopt;
}

}  // namespace rollback::detail
