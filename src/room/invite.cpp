#include "src/room/invite.hpp"

#include <algorithm>
#include <array>

#include "codec/cursor.hpp"
#include "src/basics/checks.hpp"
#include "src/crypto/fingerprint.hpp"
#include "src/crypto/key_text.hpp"
#include "src/crypto/primitives.hpp"
#include "src/room/relay_address.hpp"

namespace rollback {
namespace {

using detail::KeyKind;

constexpr std::size_t invite_secret_size = 16;  // The rest of its Secret is zeros.
constexpr std::size_t long_invite_size = 8 + 1 + PublicKey::size + invite_secret_size;
constexpr std::size_t short_invite_size =
    1 + sizeof(detail::RelayAddressBytes) + sizeof(detail::Fingerprint) + invite_secret_size;

// In the first byte of a short invite.
constexpr unsigned size_bits = 0x3F;
constexpr unsigned outlives_host_bit = 0x40;
constexpr unsigned relay_is_id_bit = 0x80;

struct InviteBytes {
  ~InviteBytes() { sodium_memzero(bytes.data(), bytes.size()); }
  std::array<std::byte, long_invite_size> bytes{};
};

std::uint8_t size_and_succession(const detail::InviteTerms& terms) noexcept {
  return static_cast<std::uint8_t>(terms.max_members |
                                   (terms.outlives_host ? outlives_host_bit : 0));
}

}  // namespace

Invite::Invite(const detail::InviteTerms& terms, const Address& relay, const PublicKey& host,
               Bytes secret) noexcept
    : terms_(terms), relay_(relay), host_(host) {
  std::ranges::copy(secret, secret_.bytes.begin());
  if (!terms.is_long) {
    const detail::InviteMac id = detail::invite_mac(*this, "rollback room 2", {});
    terms_.room = codec::load_le<std::uint64_t>(id.data());
  }
}

// libsodium has been started, as it has if there is a key.
Invite detail::InviteAccess::generate(const RoomConfig& config, const PublicKey& host) noexcept {
  const Secret secret = random_secret();
  return {{.max_members = config.max_members.value_or(2), .outlives_host = config.outlives_host},
          config.relay,
          host,
          Bytes(secret.bytes).first(invite_secret_size)};
}

void detail::InviteAccess::derive(const Invite& invite, std::string_view label, Bytes bytes,
                                  std::span<std::byte> out) noexcept {
  std::array<std::byte, 9> terms{};
  codec::store_le(terms.data(), invite.terms_.room);
  terms.back() = std::byte{size_and_succession(invite.terms_)};
  if (invite.terms_.is_long) {
    keyed_blake2b(out, invite.secret_, {bytes_of(label), terms, invite.host_.bytes(), bytes});
  } else {
    keyed_blake2b(
        out, invite.secret_,
        {bytes_of(label), Bytes(terms).last(1), FingerprintAccess::of(invite.host_), bytes});
  }
}

Address detail::member_address(const Invite& invite, const PublicKey& key) noexcept {
  const InviteMac mac = invite_mac(invite, "rollback member 1", key.bytes());
  return Address::from_id(codec::load_le<std::uint64_t>(mac.data()));
}

Result<Invite> Invite::parse(std::string_view text) noexcept {
  InviteBytes stored;
  const bool is_long = detail::begins_as(KeyKind::long_invite, text);
  const std::span bytes =
      std::span(stored.bytes).first(is_long ? long_invite_size : short_invite_size);
  if (const Result<void> read =
          read_key_text(is_long ? KeyKind::long_invite : KeyKind::invite, text, bytes);
      !read) {
    return read.error();
  }
  codec::ReadCursor in(bytes);
  detail::InviteTerms terms{.room = is_long ? in.number<std::uint64_t>() : 0, .is_long = is_long};
  const unsigned first = in.number<std::uint8_t>();
  terms.max_members = is_long ? first : first & size_bits;
  terms.outlives_host = !is_long && (first & outlives_host_bit) != 0;
  if (const Result<void> sized =
          detail::check_range("bad room invite: the room's size", terms.max_members, 2,
                              detail::max_room_members, ErrorCode::invalid_key);
      !sized) {
    return sized.error();
  }
  if (is_long) {
    const Result<PublicKey> host = PublicKey::from_bytes(in.bytes(PublicKey::size));
    return host ? Result<Invite>(Invite(terms, {}, *host, in.rest())) : host.error();
  }
  detail::RelayAddressBytes stored_relay{};
  in.fill(stored_relay);
  const Address relay = detail::read_relay_address(stored_relay, (first & relay_is_id_bit) != 0);
  const PublicKey host = detail::FingerprintAccess::key(in.bytes(sizeof(detail::Fingerprint)));
  return Invite(terms, relay, host, in.rest());
}

std::string Invite::export_secret() const {
  InviteBytes stored;
  codec::WriteCursor out(stored.bytes);
  if (terms_.is_long) {
    out.number(terms_.room);
    out.number(size_and_succession(terms_));
    out.bytes(host_.bytes());
  } else {
    out.number(static_cast<std::uint8_t>(
        size_and_succession(terms_) | (relay_.kind() == Address::Kind::id ? relay_is_id_bit : 0)));
    out.bytes(detail::write_relay_address(relay_));
    out.bytes(detail::FingerprintAccess::of(host_));
  }
  out.bytes(Bytes(secret_.bytes).first(invite_secret_size));
  return write_key_text(terms_.is_long ? KeyKind::long_invite : KeyKind::invite, out.written());
}

}  // namespace rollback
