// Any bytes as an invite and as a room's message, then a room with a dishonest host or guest, and a
// stranger at the relay.

#include <array>
#include <optional>

#include <rollback/relay_server.hpp>
#include <rollback/relay_socket.hpp>
#include <rollback/room.hpp>
#include <rollback/simulator.hpp>

#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "sockets/channel/control_stream.hpp"
#include "src/crypto/key_text.hpp"
#include "src/room/admission.hpp"
#include "src/room/host_card.hpp"
#include "src/room/room_messages.hpp"
#include "tests/support/fixed_randomness.hpp"

namespace rollback::fuzz {
namespace {

// The host, the guest, and two that never come.
const Identity& room_identity(std::size_t index) {
  const auto make = [](std::uint8_t fill) {
    return must(Identity::parse(
        detail::write_key_text(detail::KeyKind::identity, ByteVector(32, std::byte{fill}))));
  };
  static const std::array identities{make(1), make(2), make(3), make(4)};
  return identities[index];
}

void check_room_parsers(Bytes input) {
  if (const Result<Invite> invite =
          without_allocating([&] { return Invite::parse(as_text(input)); })) {
    const std::string text = invite->export_secret();
    require(must(Invite::parse(text)).export_secret() == text, "an invite survives printing");
  }
  if (const std::optional<detail::RoomMessage> message = detail::read_room_message(input)) {
    ByteVector again(detail::max_room_message_size);
    require(same_bytes(write_room_message(*message, again), input),
            "a room's message encodes to the same bytes");
  }
}

class RoomScript {
public:
  explicit RoomScript(bool outlives_host) : outlives_host_(outlives_host) {
    const RoomConfig config{.relay = Address::from_id(0),
                            .max_members = 3,
                            .timeout = std::chrono::seconds(3),
                            .channel = {.channels = {}, .clock = &network_.clock(), .seed = 1},
                            .outlives_host = outlives_host};
    start_relay();
    rooms_[0] = must(Room::host(config, room_identity(0), socket(1)));
    run(4);
    const Invite& invite = rooms_[0]->invite();
    rooms_[1] = must(Room::join(config, room_identity(1), invite, socket(2)));
    stranger_ = must(RelaySocket::create({.relay = config.relay,
                                          .room = detail::terms_of(invite).room,
                                          .clock = config.channel.clock},
                                         socket(3)));
    run(24);
    require(must(rooms_[1]->status()) == RoomState::entered, "an honest guest gets in");
  }

  void act(Choices& choices) {
    const std::size_t sender = choices.below(2);
    ByteVector buffer(detail::max_room_message_size);
    const std::size_t action = choices.below(7);
    if (action == 0) {
      network_.advance(std::chrono::milliseconds(choices.among({0, 200, 2000})));
    } else if (action == 1) {
      knock(choices);
    } else if (action == 5) {
      server_.reset();
      start_relay();
    } else if (action == 6) {
      send_any_kind(choices, sender);
    } else {
      const Bytes message = action == 2 ? choices.bytes(choices.below(40))
                                        : write_room_message(make_message(choices), buffer);
      const bool sequenced = action == 2 && message.size() % 2 == 0;  // As a parting is.
      send(sender, message, sequenced ? Delivery::sequenced : Delivery::reliable);
    }
    run(2);
  }

  bool took_a_match = false;

private:
  NonBlockingSocket& socket(std::uint64_t id) {
    return *must(network_.add_socket(Address::from_id(id)));
  }

  void start_relay() {
    server_ = must(RelayServer::create(
        {.max_rooms = 1, .max_members = 4, .clock = &network_.clock()}, *relay_socket_));
  }

  void send(std::size_t sender, Bytes message, Delivery delivery) {
    static_cast<void>(detail::control_of(rooms_[sender]->channel())
                          .send(rooms_[1 - sender]->local_address(), message, delivery));
  }

  // A few bytes of the input, padded with zeros to the first size that its kind can have.
  void send_any_kind(Choices& choices, std::size_t sender) {
    ByteVector message{
        static_cast<std::byte>(choices.below(std::variant_size_v<detail::RoomMessage>))};
    const Bytes fields = choices.bytes(choices.below(16));
    message.insert(message.end(), fields.begin(), fields.end());
    while (message.size() < 1400 && !detail::read_room_message(message)) {
      message.push_back(std::byte{0});
    }
    send(sender, message, Delivery::reliable);
  }

  // The stranger has the invite, but not the identity that it names.
  void knock(Choices& choices) {
    const Invite& invite = rooms_[0]->invite();
    const PublicKey& key = room_identity(choices.below(4)).public_key();
    const detail::Knock made = *detail::make_knock(invite, invite.host(), {key, {}});
    const detail::Inquiry inquiry = detail::make_inquiry(invite);
    const Bytes whole = choices.flag() ? Bytes(inquiry) : made.bytes();
    ByteVector packet(whole.begin(), whole.end());
    const std::size_t offset = choices.below(packet.size());
    packet[offset] ^= static_cast<std::byte>(choices.among({0, 0, 1, 3}));
    packet.resize(choices.among<std::size_t>(
        {packet.size(), packet.size(), 18, sizeof(detail::SealedCard), 0}));
    stranger_->send_to(Address::from_id(1 + choices.below(2)), packet);
  }

  detail::RoomMessage make_message(Choices& choices) {
    if (choices.flag()) {
      detail::RosterMessage roster{.count = choices.below(5)};
      for (detail::RosterMessage::Entry& entry : std::span(roster.entries).first(roster.count)) {
        std::ranges::copy(room_identity(choices.below(4)).public_key().bytes(), entry.key.begin());
        std::fill_n(entry.key.begin(), choices.among({0, 0, 0, 32, 64}), std::byte{0});
        entry.relay_number = choices.below(5);
      }
      return roster;
    }
    detail::StartMessage start{.number = choices.among({0U, 1U, 2U, ~0U}),
                               .slot_count = choices.below(17)};
    for (std::uint64_t& slot : std::span(start.slots).first(start.slot_count)) {
      slot = rooms_[choices.below(2)]->local_address().id();
    }
    start.settings = choices.bytes(choices.below(4));
    return start;
  }

  void run(int polls) {
    for (; polls > 0; --polls) {
      network_.advance(std::chrono::milliseconds(20));
      without_allocating([&] {
        for (std::optional<Room>& room : rooms_) {
          if (room) {
            room->poll();
            check(*room);
          }
          server_->poll();
        }
        if (stranger_) {
          stranger_->poll();
        }
      });
    }
  }

  void check(Room& room) {
    const bool hosts = &room == &*rooms_[0];
    require(outlives_host_ || room.is_host() == hosts, "a host stays the host unless it has heirs");
    require(room.members().size() <= 3, "a room stays within max_members");
    require(
        room.members().empty() || room.members()[0].key == room.invite().host() || outlives_host_,
        "the host comes first");
    require(!hosts || room.members().size() <= 2, "a knock alone admits nobody");
    if (const std::optional<MatchStart> start = room.next_match()) {
      require(!hosts, "a guest cannot start a match");
      require(!start->players.empty() && start->players.size() <= limits::max_players &&
                  room.channel().match() == start->number,
              "an announced match is usable");
      took_a_match = true;
    }
  }

  SimulatedNetwork network_ = must(SimulatedNetwork::create({.max_queued = 64}));
  NonBlockingSocket* relay_socket_ = &socket(0);
  std::optional<RelayServer> server_;
  bool outlives_host_;
  std::array<std::optional<Room>, 2> rooms_;
  std::optional<RelaySocket> stranger_;
};

}  // namespace

bool fuzz_room(Bytes input) {
  test::restart_randomness();
  check_room_parsers(input);
  RoomScript script(input.size() % 2 == 1);
  for (Choices choices(input); !choices.empty();) {
    script.act(choices);
  }
  return script.took_a_match;
}

}  // namespace rollback::fuzz
