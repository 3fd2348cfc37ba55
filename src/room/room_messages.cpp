#include "src/room/room_messages.hpp"

#include <concepts>
#include <utility>

#include "codec/cursor.hpp"
#include "src/room/relay_address.hpp"

namespace rollback::detail {
namespace {

static_assert(DirectPaths::max_signal_size < max_room_message_size);

// Each message lists its fields once, for one of these two.
class RoomFieldReader {
public:
  explicit RoomFieldReader(Bytes bytes) noexcept : in_(bytes) {}

  template <std::integral Integer>
  void number(Integer& value) noexcept {
    value = in_.number<Integer>();
  }

  template <class Small>
  void small(Small& value, std::size_t low, std::size_t high) noexcept {
    const std::size_t read = in_.number<std::uint8_t>();
    valid_ = valid_ && read >= low && read <= high;
    value = static_cast<Small>(valid_ ? read : low);
  }

  void bytes(std::span<std::byte> value) noexcept { in_.fill(value); }

  void relay(Address& value) noexcept {
    bool is_id = false;
    small(is_id, 0, 1);
    RelayAddressBytes stored{};
    in_.fill(stored);
    value = read_relay_address(stored, is_id);
    valid_ = valid_ && write_relay_address(value) == stored;
  }

  void rest(Bytes& value, std::size_t limit) noexcept {
    value = in_.rest();
    valid_ = valid_ && value.size() <= limit;
  }

  [[nodiscard]] bool complete() const noexcept { return valid_ && in_.complete(); }

private:
  codec::ReadCursor in_;
  bool valid_ = true;
};

struct RoomFieldWriter : codec::WriteCursor {
  using WriteCursor::WriteCursor;

  template <class Small>
  void small(Small value, std::size_t /*low*/, std::size_t /*high*/) noexcept {
    number(static_cast<std::uint8_t>(value));
  }

  void relay(const Address& value) noexcept {
    small(value.kind() == Address::Kind::id, 0, 1);
    bytes(write_relay_address(value));
  }

  void rest(Bytes value, std::size_t /*limit*/) noexcept { bytes(value); }
};

void room_fields(auto& io, RosterMessage& roster) noexcept {
  io.small(roster.count, 2, roster.entries.size());
  for (RosterMessage::Entry& entry : std::span(roster.entries).first(roster.count)) {
    io.bytes(entry.key);
    io.number(entry.relay_number);
  }
}

void room_fields(auto& io, StartMessage& start) noexcept {
  io.number(start.number);
  io.number(start.seed);
  io.small(start.under_way, 0, 1);
  io.small(start.slot_count, 1, start.slots.size());
  for (std::uint64_t& slot : std::span(start.slots).first(start.slot_count)) {
    io.number(slot);
  }
  io.rest(start.settings, Room::max_settings_size);
}

void room_fields(auto& io, Parting& reason) noexcept {
  io.small(reason, static_cast<std::size_t>(Parting::removed),
           static_cast<std::size_t>(Parting::silent));
}

void room_fields(auto& io, TermsMessage& terms) noexcept {
  io.small(terms.locked, 0, 1);
  io.number(terms.last_match);
  io.number(terms.ended_match);
  io.number(terms.host_timeout);
  io.bytes(terms.room_secret.bytes);
  io.small(terms.relay_count, 0, terms.relays.size());
  for (Address& relay : std::span(terms.relays).first(terms.relay_count)) {
    io.relay(relay);
  }
}

void room_fields(auto& io, SeatsMessage& seats) noexcept {
  io.number(seats.match);
  io.number(seats.open);
  for (std::size_t slot = 0; slot < seats.holders.size(); ++slot) {
    if (seats.is_open(slot)) {
      io.number(seats.holders[slot]);
    }
  }
}

void room_fields(auto& io, PledgeMessage& pledge) noexcept {
  io.bytes(pledge.pledge);
}

void room_fields(auto& io, ShareMessage& share) noexcept {
  io.bytes(share.pledge);
  io.bytes(share.share);
}

void room_fields(auto& io, DrawMessage& draw) noexcept {
  io.bytes(draw.revealed);
  io.bytes(std::as_writable_bytes(std::span(draw.shares)));
}

void room_fields(auto& io, FollowMessage& follow) noexcept {
  io.number(follow.last_match);
}

void room_fields(auto& io, SlotRequest& request) noexcept {
  io.number(request.match);
}

void room_fields(auto& io, SignalMessage& signal) noexcept {
  io.rest(signal.text, DirectPaths::max_signal_size);
}

template <std::size_t Type = 0>
std::optional<RoomMessage> read_room_fields(std::size_t type, RoomFieldReader& in) noexcept {
  if constexpr (Type == std::variant_size_v<RoomMessage>) {
    return std::nullopt;
  } else {
    if (type != Type) {
      return read_room_fields<Type + 1>(type, in);
    }
    std::variant_alternative_t<Type, RoomMessage> message{};
    room_fields(in, message);
    return in.complete() ? std::optional<RoomMessage>(message) : std::nullopt;
  }
}

template <class... Message>
void write_room_fields(RoomFieldWriter& out, std::variant<Message...> message) noexcept {
  const auto write = [&](auto* held) {
    if (held != nullptr) {
      room_fields(out, *held);
    }
  };
  (write(std::get_if<Message>(&message)), ...);
}

}  // namespace

std::optional<RoomMessage> read_room_message(Bytes bytes) noexcept {
  RoomFieldReader in(bytes);
  std::uint8_t type = 0;
  in.number(type);
  return read_room_fields(type, in);
}

Bytes write_room_message(const RoomMessage& message, std::span<std::byte> buffer) noexcept {
  RoomFieldWriter out(buffer);
  out.number(static_cast<std::uint8_t>(message.index()));
  write_room_fields(out, message);
  return out.written();
}

}  // namespace rollback::detail
