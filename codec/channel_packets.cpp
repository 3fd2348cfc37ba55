#include "codec/channel_packets.hpp"

#include "codec/cursor.hpp"
#include "codec/v2/messages.hpp"

namespace rollback::codec::channel {
namespace {

// The types follow in the order of Packet's alternatives.
constexpr std::uint8_t first_type = 0xC1;

constexpr unsigned last_flag = 1;
constexpr unsigned unordered_flag = 2;

Ids read_ids(ReadCursor& in) noexcept {
  return {in.number<std::uint32_t>(), in.number<std::uint32_t>()};
}

std::optional<Packet> read_probe(ReadCursor& in) noexcept {
  Probe probe{.ids = read_ids(in),
              .stamp = {in.number<std::uint64_t>(), in.number<std::uint64_t>()},
              .match = in.number<std::uint32_t>()};
  for (std::uint32_t& capacity : probe.capacities) {
    capacity = in.number<std::uint32_t>();
  }
  return probe.ids.sender != 0 ? std::optional<Packet>(probe) : std::nullopt;
}

std::optional<Packet> read_fragment(ReadCursor& in) noexcept {
  Fragment fragment{.ids = read_ids(in),
                    .stream = in.number<std::uint8_t>(),
                    .number = in.number<std::uint32_t>(),
                    .bytes = {}};
  const unsigned flags = in.number<std::uint8_t>();
  fragment.last = (flags & last_flag) != 0;
  fragment.opens_unordered = (flags & unordered_flag) != 0;
  const unsigned allowed = fragment.stream < max_channels ? last_flag | unordered_flag : last_flag;
  fragment.bytes = in.rest();
  const bool sized = fragment.last ? fragment.bytes.size() <= fragment_size
                                   : fragment.bytes.size() == fragment_size;
  return flags <= allowed && sized && fragment.stream < stream_count
             ? std::optional<Packet>(fragment)
             : std::nullopt;
}

std::optional<Packet> read_ack(ReadCursor& in) noexcept {
  const Ack ack{read_ids(in), in.number<std::uint8_t>(), in.number<std::uint32_t>(),
                in.number<std::uint32_t>(), in.rest()};
  return ack.stream < stream_count && ack.arrived.size() <= max_fragments_ahead / 8
             ? std::optional<Packet>(ack)
             : std::nullopt;
}

std::optional<Packet> read_sequenced(ReadCursor& in) noexcept {
  const Sequenced message{read_ids(in), in.number<std::uint8_t>(), in.number<std::uint32_t>(),
                          in.rest()};
  return carries_sequenced(message.stream) && message.bytes.size() <= fragment_size
             ? std::optional<Packet>(message)
             : std::nullopt;
}

std::optional<Packet> read_unreliable(ReadCursor& in) noexcept {
  const Unreliable message{read_ids(in), in.number<std::uint8_t>(), in.rest()};
  return message.stream < max_channels && message.bytes.size() <= fragment_size
             ? std::optional<Packet>(message)
             : std::nullopt;
}

std::optional<Packet> read_packet(ReadCursor& in) noexcept {
  switch (in.number<std::uint8_t>()) {
    case first_type:
      return MatchDatagram{in.number<std::uint32_t>(), in.rest()};
    case first_type + 1:
      return read_probe(in);
    case first_type + 2:
      return read_fragment(in);
    case first_type + 3:
      return read_ack(in);
    case first_type + 4:
      return read_sequenced(in);
    case first_type + 5:
      return read_unreliable(in);
    default:
      return std::nullopt;
  }
}

struct PacketWriter {
  void operator()(const MatchDatagram& datagram) noexcept {
    out.number(datagram.match);
    out.bytes(datagram.bytes);
  }
  void operator()(const Probe& probe) noexcept {
    (*this)(probe.ids);
    out.number(probe.stamp.low);
    out.number(probe.stamp.high);
    out.number(probe.match);
    for (const std::uint32_t capacity : probe.capacities) {
      out.number(capacity);
    }
  }
  void operator()(const Fragment& fragment) noexcept {
    (*this)(fragment.ids);
    out.number(fragment.stream);
    out.number(fragment.number);
    out.number(static_cast<std::uint8_t>((fragment.last ? last_flag : 0U) |
                                         (fragment.opens_unordered ? unordered_flag : 0U)));
    out.bytes(fragment.bytes);
  }
  void operator()(const Ack& ack) noexcept {
    (*this)(ack.ids);
    out.number(ack.stream);
    out.number(ack.missing);
    out.number(ack.room);
    out.bytes(ack.arrived);
  }
  void operator()(const Sequenced& message) noexcept {
    (*this)(message.ids);
    out.number(message.stream);
    out.number(message.number);
    out.bytes(message.bytes);
  }
  void operator()(const Unreliable& message) noexcept {
    (*this)(message.ids);
    out.number(message.stream);
    out.bytes(message.bytes);
  }
  void operator()(const Ids& ids) noexcept {
    out.number(ids.sender);
    out.number(ids.receiver);
  }

  WriteCursor out;
};

}  // namespace

std::optional<Packet> decode(Bytes bytes) noexcept {
  ReadCursor in(bytes);
  const std::optional<Packet> packet = read_packet(in);
  return in.complete() ? packet : std::nullopt;
}

Bytes encode(const Packet& packet, std::span<std::byte> buffer) noexcept {
  PacketWriter writer{WriteCursor(buffer)};
  writer.out.number(static_cast<std::uint8_t>(first_type + packet.index()));
  visit_body(packet, [&](const auto& body) { writer(body); });
  return writer.out.written();
}

}  // namespace rollback::codec::channel
