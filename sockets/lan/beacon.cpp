#include "sockets/lan/beacon.hpp"

#include <algorithm>

#include "codec/cursor.hpp"
#include "sockets/lan/beacon_text.hpp"
#include "src/basics/assert.hpp"
#include "src/crypto/primitives.hpp"

namespace rollback::detail::lan {
namespace {

constexpr std::string_view beacon_magic = "RBLN";
constexpr std::uint8_t beacon_format = 1;
constexpr std::uint8_t withdrawn_flag = 1;
constexpr std::size_t key_offset = 16;
constexpr std::size_t signature_size = crypto_sign_BYTES;

std::string_view text_in(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::optional<Beacon> read_beacon(Bytes bytes) noexcept {
  if (bytes.size() < signature_size || bytes.size() > max_beacon_size) {
    return std::nullopt;
  }
  codec::ReadCursor in(bytes.first(bytes.size() - signature_size));
  if (text_in(in.bytes(beacon_magic.size())) != beacon_magic ||
      in.number<std::uint8_t>() != beacon_format) {
    return std::nullopt;
  }
  Beacon beacon;
  beacon.withdrawn = (in.number<std::uint8_t>() & withdrawn_flag) != 0;
  beacon.port = in.number<std::uint16_t>();
  beacon.revision = in.number<std::uint64_t>();
  std::ranges::copy(in.bytes(beacon.key.size()), beacon.key.begin());
  beacon.players = in.number<std::uint8_t>();
  beacon.max_players = in.number<std::uint8_t>();
  for (std::string_view* text : {&beacon.game, &beacon.version, &beacon.name, &beacon.invite}) {
    *text = text_in(in.bytes(in.number<std::uint8_t>()));
    if ((text != &beacon.invite && text->size() > max_text_size) || !is_plain_text(*text)) {
      return std::nullopt;
    }
  }
  // Any further bytes are fields of a later release.
  const bool valid = in.ok() && beacon.port != 0 && !beacon.game.empty() &&
                     beacon.max_players > 0 && beacon.players <= beacon.max_players;
  return valid ? std::optional(beacon) : std::nullopt;
}

bool has_true_signature(Bytes bytes) noexcept {
  ROLLBACK_ASSERT(bytes.size() >= key_offset + sizeof(AnnouncerKey) + signature_size);
  return crypto_sign_verify_detached(raw_const(bytes.last(signature_size)), raw_const(bytes),
                                     bytes.size() - signature_size,
                                     raw_const(bytes.subspan(key_offset))) == 0;
}

BeaconWriter::BeaconWriter(const std::array<std::byte, 32>& seed) noexcept {
  crypto_sign_seed_keypair(raw(key_), raw(secret_), raw_const(seed));
}

BeaconWriter::~BeaconWriter() {
  sodium_memzero(secret_.data(), secret_.size());
}

Bytes BeaconWriter::write(const Beacon& beacon, BeaconBuffer& buffer) const noexcept {
  codec::WriteCursor out(buffer);
  out.bytes(bytes_of(beacon_magic));
  out.number(beacon_format);
  out.number(beacon.withdrawn ? withdrawn_flag : std::uint8_t{0});
  out.number(beacon.port);
  out.number(beacon.revision);
  out.bytes(key_);
  out.number(beacon.players);
  out.number(beacon.max_players);
  for (const std::string_view text : {beacon.game, beacon.version, beacon.name, beacon.invite}) {
    ROLLBACK_ASSERT(text.size() <= max_invite_size);
    out.number(static_cast<std::uint8_t>(text.size()));
    out.bytes(bytes_of(text));
  }
  const Bytes body = out.written();
  crypto_sign_detached(raw(out.take(signature_size)), nullptr, raw_const(body), body.size(),
                       raw_const(secret_));
  return out.written();
}

}  // namespace rollback::detail::lan
