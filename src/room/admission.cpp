#include "src/room/admission.hpp"

#include <algorithm>

#include "codec/cursor.hpp"
#include "src/crypto/primitives.hpp"
#include "src/room/invite.hpp"

namespace rollback::detail {
namespace {

using CallerBytes = std::array<std::byte, PublicKey::size + Room::max_build_size>;
static_assert(sizeof(Knock) == 1 + crypto_box_SEALBYTES + sizeof(CallerBytes) + sizeof(InviteMac));

InviteMac knock_mac(const Invite& invite, Bytes knock) noexcept {
  return invite_mac(invite, "rollback knock 1", knock.first(knock.size() - sizeof(InviteMac)));
}

}  // namespace

std::optional<Knock> make_knock(const Invite& invite, const PublicKey& host,
                                const Caller& guest) noexcept {
  const bool is_long = terms_of(invite).is_long;
  CallerBytes caller{};
  codec::WriteCursor out(caller);
  out.bytes(guest.key.bytes());
  out.bytes(is_long ? Bytes() : guest.build.bytes());
  Knock knock{{is_long ? long_knock_type : knock_type}};
  if (crypto_box_seal(raw(knock.buffer) + 1, raw_const(caller), out.written().size(),
                      raw_const(host.bytes())) != 0) {
    return std::nullopt;
  }
  std::ranges::copy(
      knock_mac(invite, knock.bytes()),
      std::span(knock.buffer).subspan(knock.bytes().size() - sizeof(InviteMac)).begin());
  return knock;
}

std::optional<Knock> check_knock(const Invite& invite, Bytes packet) noexcept {
  Knock knock{};
  if (packet.size() != knock.buffer.size() || packet[0] != knock_type ||
      !same_secret(packet.last(sizeof(InviteMac)), knock_mac(invite, packet))) {
    return std::nullopt;
  }
  std::ranges::copy(packet, knock.buffer.begin());
  return knock;
}

std::optional<Caller> open_knock(const Knock& knock, const Identity& host) noexcept {
  CallerBytes opened{};
  if (crypto_box_seal_open(raw(opened), raw_const(knock.buffer) + 1,
                           crypto_box_SEALBYTES + opened.size(),
                           raw_const(host.public_key().bytes()),
                           raw_const(derive(host, Subkey::identity_exchange).bytes)) != 0) {
    return std::nullopt;
  }
  const Result<PublicKey> key = PublicKey::from_bytes(Bytes(opened).first(PublicKey::size));
  const std::optional<BuildName> build = BuildName::read(Bytes(opened).last(Room::max_build_size));
  return key && build ? std::optional(Caller{*key, *build}) : std::nullopt;
}

SignedVerdict make_verdict(const PairKey& key, const Knock& knock, Verdict verdict) noexcept {
  SignedVerdict packet{verdict_type, static_cast<std::byte>(verdict)};
  keyed_blake2b(std::span(packet).subspan(2), derive(key, Subkey::room_refusal),
                {Bytes(packet).first(2), knock.bytes()});
  return packet;
}

std::optional<Verdict> check_verdict(const PairKey& key, const Knock& knock,
                                     Bytes packet) noexcept {
  if (packet.size() != sizeof(SignedVerdict)) {
    return std::nullopt;
  }
  const auto verdict = static_cast<Verdict>(packet[1]);
  return verdict <= Verdict::come_in && same_secret(packet, make_verdict(key, knock, verdict))
             ? std::optional(verdict)
             : std::nullopt;
}

}  // namespace rollback::detail
