#include "sockets/relay/relay_packets.hpp"

#include <algorithm>

#include "codec/endian.hpp"

namespace rollback::detail::relay {
namespace {

// "RLY", where a request to enter has no seat yet. It keeps other protocols from being answered.
constexpr std::uint32_t request_mark = 0x594C52;

struct Layout {
  bool request = false;
  bool room = false;
  bool cookie = false;
  bool payload = false;

  [[nodiscard]] std::size_t cookie_offset() const noexcept { return header_size + (room ? 8 : 0); }
  [[nodiscard]] std::size_t size() const noexcept { return cookie_offset() + (cookie ? 8 : 0); }
};

std::optional<Layout> layout_of(const Packet& packet) noexcept {
  switch (packet.type) {
    case Type::create:
    case Type::join:
      return Layout{.request = true,
                    .room = true,
                    .cookie = true,
                    .payload = packet.number == protocol_version};
    case Type::ping:
    case Type::challenge:
      return Layout{.cookie = true};
    case Type::send:
    case Type::forward:
    case Type::rules:
      return Layout{.payload = true};
    case Type::leave:
      return Layout{.room = true};
    case Type::welcome:
    case Type::refusal:
    case Type::rules_taken:
      return Layout{};
    case Type::none:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Packet> read_packet(Bytes bytes) noexcept {
  if (bytes.size() < header_size || bytes.size() > max_packet_size) {
    return std::nullopt;
  }
  Packet packet{.type = static_cast<Type>(bytes[0]),
                .seat = codec::load_le<std::uint32_t>(bytes.data()) >> 8U,
                .number = codec::load_le<std::uint32_t>(bytes.data() + 4),
                .token = codec::load_le<std::uint64_t>(bytes.data() + 8)};
  const std::optional<Layout> layout = layout_of(packet);
  if (!layout || (layout->request && packet.seat != request_mark)) {
    return std::nullopt;
  }
  if (layout->request && !is_known_version(packet.number)) {
    return packet;
  }
  if (bytes.size() < layout->size()) {
    return std::nullopt;
  }
  packet.payload = bytes.subspan(layout->size());
  const bool may_follow =
      layout->payload && (!layout->request || packet.payload.size() == sizeof(Ticket));
  if (!packet.payload.empty() && !may_follow) {
    return std::nullopt;
  }
  if (layout->room) {
    packet.room = codec::load_le<std::uint64_t>(bytes.data() + header_size);
  }
  if (layout->cookie) {
    packet.cookie = codec::load_le<std::uint64_t>(bytes.data() + layout->cookie_offset());
  }
  return packet;
}

std::size_t size_of(const Packet& packet) noexcept {
  const Layout layout = layout_of(packet).value_or(Layout{});
  return layout.size() + (layout.payload ? packet.payload.size() : 0);
}

Bytes write_packet(const Packet& packet, PacketBuffer& buffer) noexcept {
  const Layout layout = layout_of(packet).value_or(Layout{});
  const std::uint32_t seat = layout.request ? request_mark : packet.seat;
  codec::store_le(buffer.data(), (seat << 8U) | static_cast<std::uint32_t>(packet.type));
  codec::store_le(buffer.data() + 4, packet.number);
  codec::store_le(buffer.data() + 8, packet.token);
  if (layout.room) {
    codec::store_le(buffer.data() + header_size, packet.room);
  }
  if (layout.cookie) {
    codec::store_le(buffer.data() + layout.cookie_offset(), packet.cookie);
  }
  if (layout.payload) {
    std::ranges::copy(packet.payload, buffer.data() + layout.size());
  }
  return Bytes(buffer).first(size_of(packet));
}

std::optional<Rules> read_rules(Bytes payload) noexcept {
  if (payload.size() % 4 != 1 || payload.size() > sizeof(RulesBuffer) ||
      payload[0] > std::byte{1}) {
    return std::nullopt;
  }
  Rules rules{.locked = payload[0] == std::byte{1}};
  for (std::size_t index = 0; index < payload.size() / 4; ++index) {
    rules.guests[index] = codec::load_le<std::uint32_t>(&payload[1 + (4 * index)]);
  }
  return rules;
}

Bytes write_rules(const Rules& rules, RulesBuffer& buffer) noexcept {
  buffer[0] = rules.locked ? std::byte{1} : std::byte{0};
  std::size_t size = 1;
  for (const std::uint32_t guest : rules.guests) {
    if (guest != 0) {
      codec::store_le(&buffer[size], guest);
      size += 4;
    }
  }
  return Bytes(buffer).first(size);
}

}  // namespace rollback::detail::relay
