#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include <rollback/relay_socket.hpp>
#include <rollback/room.hpp>

#include "sockets/relay/relay_control.hpp"
#include "src/basics/fixed_list.hpp"
#include "src/room/build_name.hpp"
#include "src/room/match_board.hpp"
#include "src/room/paths.hpp"
#include "src/room/signalling.hpp"

namespace rollback::detail {

// A live member speaks twice a second.
inline constexpr Duration silence_of_missing_member = std::chrono::seconds(1);
inline constexpr int max_messages_of_member_a_poll = 8;

// What stays when a guest becomes the host: the sockets, the members and the match. It never moves.
class RoomLinks {
public:
  RoomLinks(const RoomConfig& config, const Identity& own, const Invite& room_invite) noexcept;

  // `admission` gets the packets that travel outside the envelope.
  Result<void> open_sockets(const RoomConfig& config, bool creates, NonBlockingSocket& inner,
                            DatagramSink& admission);

  [[nodiscard]] Result<void> check_member(const Address& address) const noexcept;
  [[nodiscard]] std::uint32_t relay_number_of(const Address& member) const noexcept;

  // Whether the announced match has not ended. A later one may have, unseen by this machine.
  [[nodiscard]] bool has_match() const noexcept {
    return board.announced().number > terms.ended_match;
  }

  // The members after this one, as the relay's list of guests.
  [[nodiscard]] relay::Rules rules() const noexcept;

  Result<void> connect_to(const Address& member, const PairKey& key,
                          const std::optional<Address>& relay_address) noexcept;
  void disconnect_from(const Address& member) noexcept;
  void part_from(const Address& member, Parting reason) noexcept;  // Tells it, and disconnects.

  bool send(const Address& member, const RoomMessage& message,
            Delivery delivery = Delivery::reliable) noexcept;

  // It passes signals on by itself.
  std::optional<RoomMessage> next_from(const Address& member) noexcept;
  void send_signals() noexcept;

  Invite invite;
  const Identity identity;
  const Address local_address;
  const Clock& clock;
  const Duration timeout;
  const std::size_t max_members;
  BuildName build;
  bool pins_relays = false;
  TermsMessage terms;  // The host's own, or as a guest last heard them.
  MatchBoard board;
  Arena arena;
  FixedList<RoomMember> members;
  std::optional<Error> failure;

  // From the bottom up, so that each outlives those above it.
  std::optional<RelaySocket> relay;
  std::optional<Paths> paths;
  std::optional<EnvelopeSocket> envelope;
  std::optional<ChannelSocket> channel;

private:
  Result<void> open_relay(const RoomConfig& config, bool creates, NonBlockingSocket& inner);

  std::optional<Signalling> signalling_;
  std::array<std::byte, max_room_message_size> message_buffer_{};
};

}  // namespace rollback::detail
