#include "src/evidence/terms.hpp"

#include <algorithm>

#include "codec/cursor.hpp"
#include "src/basics/checks.hpp"

namespace rollback::evidence {

std::optional<Terms> Terms::read(Bytes note) noexcept {
  codec::ReadCursor in(note);
  const auto version = in.number<std::uint8_t>();
  Terms terms{.match_id = in.number<std::uint64_t>(), .match_seed = in.number<std::uint64_t>()};
  Hash state{};
  std::ranges::copy(in.bytes(state.size()), state.begin());
  if (version == format_version) {
    terms.first_state = state;
  }
  const bool known = terms.first_state || (version == later_format_version && state == Hash{});
  return known && in.complete() ? std::optional(terms) : std::nullopt;
}

Terms::Note Terms::note() const noexcept {
  Note note{};
  codec::WriteCursor out(note);
  out.number(first_state ? format_version : later_format_version);
  out.number(match_id);
  out.number(match_seed);
  out.bytes(first_state.value_or(Hash{}));
  return note;
}

Hash Terms::digest(const Config& config, std::span<const PublicKey> keys,
                   Bytes metadata) const noexcept {
  Hasher hasher("rollback terms 1");
  hasher.add(note()).add_number(config.input_size);
  for (const int setting : {config.fps, config.max_prediction, config.checksum_interval}) {
    hasher.add_number(static_cast<std::uint64_t>(setting));
  }
  hasher.add_sized(detail::bytes_of(config.content_id)).add_sized(metadata).add_number(keys.size());
  for (const PublicKey& key : keys) {
    hasher.add(key.bytes());
  }
  return hasher.finish();
}

std::uint32_t Terms::tag() const noexcept {
  const Hash hash = Hasher("rollback tag 1").add_number(match_id).add_number(match_seed).finish();
  return codec::load_le<std::uint32_t>(hash.data());
}

Result<Frame> checkpoint_interval(const Config& config) noexcept {
  const Result<void> checked = detail::first_error({
      detail::check_range("Config::fps", config.fps, 1, limits::max_fps),
      detail::check_range("for a signed record, Config::checksum_interval",
                          config.checksum_interval, 1, std::int64_t{10} * config.fps),
  });
  if (!checked) {
    return checked.error();
  }
  const int interval = config.checksum_interval;
  return interval * std::max(1, (config.fps + (interval / 2)) / interval);
}

std::size_t signer_of(std::size_t slot, std::span<const PublicKey> keys) noexcept {
  return static_cast<std::size_t>(std::ranges::find(keys, keys[slot]) - keys.begin());
}

Hash hash_state(Bytes state, const SharedPart& shared_part) {
  return Hasher("rollback state 1").add(shared_part ? shared_part(state) : state).finish();
}

Part part_from(Part::Cause cause, Frame first, Bytes state, const SharedPart& shared_part) {
  const Hash whole = hash_state(state, {});
  return {cause, first, shared_part ? hash_state(state, shared_part) : whole, whole};
}

Hash chain_state(const Hash& earlier, const Hash& state) noexcept {
  return Hasher("rollback state chain 1").add(earlier).add(state).finish();
}

}  // namespace rollback::evidence
