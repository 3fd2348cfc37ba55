#include "codec/v2/datagram.hpp"

#include <array>
#include <utility>

#include "src/basics/inlining.hpp"

namespace rollback::codec {
namespace {

// Only for a header that is known to be bad. An invalid connection id reads as a legacy packet.
ROLLBACK_RARE Rejection explain_bad_header(Bytes datagram) noexcept {
  const auto byte = [&](std::size_t index) { return std::to_integer<unsigned>(datagram[index]); };
  const std::size_t size = datagram.size();
  if (size >= 6 && byte(2) <= 16 && (byte(3) | byte(4) | byte(5)) == 0) {
    return {RejectReason::legacy_packet, {}};
  }
  if (size >= 2 && (byte(0) != 0xF5 || byte(1) != 0x52)) {
    return {RejectReason::bad_sentinel, {}};
  }
  if (size >= 3 && byte(2) != protocol_version) {
    return {RejectReason::unsupported_version, {}};
  }
  if (size >= 4 && byte(3) != 0) {
    return {RejectReason::unknown_flags, {}};
  }
  return {RejectReason::truncated, "header"};
}

template <class T>
ROLLBACK_INLINE_CALLS std::optional<Rejection> decode_body(Bytes bytes, Body& body) noexcept {
  Reader read(bytes);
  T message{};
  if (T::fields(message, read) && read.at_end()) {
    body = message;
    return std::nullopt;
  }
  return read.rejection();
}

template <std::size_t... Tags>
constexpr auto make_body_decoders(std::index_sequence<Tags...> /*tags*/) noexcept {
  return std::array{&decode_body<std::variant_alternative_t<Tags, Body>>...};
}

constexpr auto body_decoders =
    make_body_decoders(std::make_index_sequence<std::variant_size_v<Body>>());

}  // namespace

std::optional<Rejection> decode(Bytes datagram, HotJoin hot_join, Message& message) noexcept {
  if (datagram.size() < header_size || load_le<std::uint32_t>(datagram.data()) != header_word) {
    return explain_bad_header(datagram);
  }
  message.conn_id = load_le<std::uint32_t>(datagram.data() + 4);
  if (!is_valid_conn_id(message.conn_id)) {
    return explain_bad_header(datagram);
  }
  const auto tag = load_le<std::uint32_t>(datagram.data() + 8);
  // Nearly every datagram is one.
  if (tag == tag_of<Input>()) {
    return decode_body<Input>(datagram.subspan(header_size), message.body);
  }
  if (tag >= body_decoders.size()) {
    return Rejection{RejectReason::unknown_tag, {}};
  }
  if (tag >= tag_of<JoinRequest>() && tag <= tag_of<JoinAborted>() && hot_join == HotJoin::off) {
    return Rejection{RejectReason::hot_join_disabled, {}};
  }
  return body_decoders[tag](datagram.subspan(header_size), message.body);
}

Bytes encode(const Message& message, std::span<std::byte> buffer) noexcept {
  Bytes datagram;
  visit_body(message.body,
             [&](const auto& body) { datagram = encode(message.conn_id, body, buffer); });
  return datagram;
}

}  // namespace rollback::codec
