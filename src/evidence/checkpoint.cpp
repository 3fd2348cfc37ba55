#include "src/evidence/checkpoint.hpp"

#include <algorithm>

#include "codec/cursor.hpp"
#include "src/crypto/primitives.hpp"
#include "src/evidence/terms.hpp"

namespace rollback::evidence {
namespace {

constexpr std::string_view statement_label = "rollback checkpoint 1";

using Statement =
    std::array<std::byte, statement_label.size() + sizeof(Hash) + sizeof(Checkpoint::Buffer)>;

Bytes statement_of(const Checkpoint& checkpoint, const Hash& terms, Statement& buffer) noexcept {
  Checkpoint::Buffer own{};
  const Bytes whole = checkpoint.write(own);
  codec::WriteCursor out(buffer);
  out.bytes(detail::bytes_of(statement_label));
  out.bytes(terms);
  out.bytes(whole.first(whole.size() - checkpoint.signature.size()));
  return out.written();
}

void read_into(codec::ReadCursor& in, std::span<std::byte> field) noexcept {
  std::ranges::copy(in.bytes(field.size()), field.begin());
}

bool read_part(codec::ReadCursor& in, Checkpoint& checkpoint) noexcept {
  Part& part = checkpoint.part;
  part.cause = static_cast<Part::Cause>(in.number<std::uint8_t>());
  part.first = in.number<Frame>();
  read_into(in, part.state);
  read_into(in, part.whole_state);
  checkpoint.joined_at = in.number<Frame>();
  const auto repaired = in.number<std::uint8_t>();
  checkpoint.repaired = repaired == 1;
  return part.cause != Part::Cause::opening && part.cause <= Part::Cause::repair && repaired <= 1 &&
         checkpoint.joined_at >= 0 && checkpoint.joined_at <= part.first &&
         part.first < checkpoint.frame;
}

}  // namespace

std::optional<Checkpoint> Checkpoint::read(Bytes bytes, std::size_t players) noexcept {
  codec::ReadCursor in(bytes);
  const auto version = in.number<std::uint8_t>();
  Checkpoint checkpoint{
      .players = players, .tag = in.number<std::uint32_t>(), .signer = in.number<std::uint8_t>()};
  read_into(in, checkpoint.nonce);
  checkpoint.frame = in.number<Frame>();
  const auto closing = in.number<std::uint8_t>();
  checkpoint.closing = closing == 1;
  checkpoint.inputs.lost = in.number<std::uint16_t>();
  for (Hash& chain : std::span(checkpoint.inputs.chains).first(players)) {
    read_into(in, chain);
  }
  read_into(in, checkpoint.states);
  const bool known =
      version == later_format_version ? read_part(in, checkpoint) : version == format_version;
  read_into(in, checkpoint.signature);
  const bool sound = in.complete() && known && checkpoint.signer < players &&
                     checkpoint.frame >= 0 && closing <= 1 &&
                     (checkpoint.inputs.lost >> players) == 0;
  return sound ? std::optional(checkpoint) : std::nullopt;
}

Bytes Checkpoint::write(Buffer& buffer) const noexcept {
  codec::WriteCursor out(buffer);
  const bool later = part.cause != Part::Cause::opening;
  out.number(later ? later_format_version : format_version);
  out.number(tag);
  out.number(static_cast<std::uint8_t>(signer));
  out.bytes(nonce);
  out.number(frame);
  out.number(static_cast<std::uint8_t>(closing ? 1 : 0));
  out.number(static_cast<std::uint16_t>(inputs.lost));
  for (const Hash& chain : std::span(inputs.chains).first(players)) {
    out.bytes(chain);
  }
  out.bytes(states);
  if (later) {
    out.number(static_cast<std::uint8_t>(part.cause));
    out.number(part.first);
    out.bytes(part.state);
    out.bytes(part.whole_state);
    out.number(joined_at);
    out.number(static_cast<std::uint8_t>(repaired ? 1 : 0));
  }
  out.bytes(signature);
  return out.written();
}

void Checkpoint::sign(const Hash& terms, const detail::SigningKey& key) noexcept {
  Statement buffer{};
  signature = key.sign(statement_of(*this, terms, buffer));
}

bool Checkpoint::is_signed_by(const Hash& terms, const PublicKey& key) const noexcept {
  Statement buffer{};
  return detail::verify_signature(signature, statement_of(*this, terms, buffer), key);
}

bool Checkpoint::conflicts_with(const Checkpoint& other) const noexcept {
  if (nonce != other.nonce) {
    return false;
  }
  if (frame != other.frame) {
    return closing && other.closing;
  }
  return part != other.part || inputs != other.inputs ||
         (closing == other.closing && states != other.states);
}

// The survivors may make up the first frame of a machine that they drop, and that shows only from
// the frame after.
bool Checkpoint::has_parted_from(std::size_t other_signer,
                                 const InputSummary& others) const noexcept {
  return inputs.has_lost(other_signer) || others.has_lost(signer) || frame - part.first == 1;
}

}  // namespace rollback::evidence
