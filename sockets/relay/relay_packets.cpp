#include "sockets/relay/relay_packets.hpp"

#include <algorithm>

#include "codec/cursor.hpp"

namespace rollback::detail::relay {
namespace {

// "RLY", where a request to enter has no seat yet. It keeps other protocols from being answered.
constexpr std::uint32_t request_mark = 0x594C52;

struct Layout {
  bool request = false;
  bool room = false;
  bool cookie = false;
  bool claim = false;
  bool payload = false;

  [[nodiscard]] std::size_t size() const noexcept {
    return header_size + (room ? 8 : 0) + (cookie ? 8 : 0) + (claim ? 13 : 0);
  }
};

constexpr std::size_t host_news_size = 5;

// Anything but 0 and 1 is damage.
bool read_flag(codec::ReadCursor& in, bool& flag) noexcept {
  const auto value = in.number<std::uint8_t>();
  flag = value == 1;
  return value <= 1;
}

std::optional<Layout> layout_of(const Packet& packet) noexcept {
  switch (packet.type) {
    case Type::create:
    case Type::join:
    case Type::rejoin:
      return Layout{.request = true,
                    .room = true,
                    .cookie = true,
                    .claim = packet.type == Type::rejoin,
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
  codec::ReadCursor in(bytes.subspan(header_size));
  packet.room = layout->room ? in.number<std::uint64_t>() : 0;
  packet.cookie = layout->cookie ? in.number<std::uint64_t>() : 0;
  bool valid = true;
  if (layout->claim) {
    packet.claim = {in.number<std::uint32_t>(), in.number<std::uint32_t>(),
                    in.number<std::uint32_t>()};
    valid = read_flag(in, packet.claim.may_open) && packet.claim.number != 0 &&
            packet.claim.host != 0 && packet.number == protocol_version;
  }
  if (packet.type == Type::welcome && in.remaining() == host_news_size) {
    packet.host = HostNews{in.number<std::uint32_t>()};
    valid = read_flag(in, packet.host->has_left);
  }
  if (layout->payload && (!layout->request || in.remaining() == sizeof(Ticket))) {
    packet.payload = in.rest();
  }
  return valid && in.complete() ? std::optional(packet) : std::nullopt;
}

std::size_t size_of(const Packet& packet) noexcept {
  const Layout layout = layout_of(packet).value_or(Layout{});
  return layout.size() + (packet.host ? host_news_size : 0) +
         (layout.payload ? packet.payload.size() : 0);
}

Bytes write_packet(const Packet& packet, PacketBuffer& buffer) noexcept {
  const Layout layout = layout_of(packet).value_or(Layout{});
  const std::uint32_t seat = layout.request ? request_mark : packet.seat;
  codec::WriteCursor out(buffer);
  out.number((seat << 8U) | static_cast<std::uint32_t>(packet.type));
  out.number(packet.number);
  out.number(packet.token);
  if (layout.room) {
    out.number(packet.room);
  }
  if (layout.cookie) {
    out.number(packet.cookie);
  }
  if (layout.claim) {
    out.number(packet.claim.number);
    out.number(packet.claim.host);
    out.number(packet.claim.host_timeout);
    out.number<std::uint8_t>(packet.claim.may_open ? 1 : 0);
  }
  if (packet.host) {
    out.number(packet.host->number);
    out.number<std::uint8_t>(packet.host->has_left ? 1 : 0);
  }
  if (layout.payload) {
    out.bytes(packet.payload);
  }
  return out.written();
}

std::optional<Rules> read_rules(Bytes payload) noexcept {
  codec::ReadCursor in(payload);
  Rules rules;
  const bool valid = read_flag(in, rules.locked);
  rules.host_timeout = in.number<std::uint32_t>();
  for (std::uint32_t& guest : rules.guests) {
    guest = in.remaining() > 0 ? in.number<std::uint32_t>() : 0;
  }
  return valid && in.complete() ? std::optional(rules) : std::nullopt;
}

Bytes write_rules(const Rules& rules, RulesBuffer& buffer) noexcept {
  codec::WriteCursor out(buffer);
  out.number<std::uint8_t>(rules.locked ? 1 : 0);
  out.number(rules.host_timeout);
  for (const std::uint32_t guest : rules.guests) {
    if (guest != 0) {
      out.number(guest);
    }
  }
  return out.written();
}

}  // namespace rollback::detail::relay
