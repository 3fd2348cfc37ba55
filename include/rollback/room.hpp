#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/channel_socket.hpp>
#include <rollback/direct_paths.hpp>
#include <rollback/keys.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/relay_socket.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/spectator_session.hpp>

namespace rollback {

/// @cond
namespace detail {
class RoomCore;
struct InviteAccess;

struct InviteTerms {
  std::uint64_t room = 0;  // Its number at the relay.
  std::size_t max_members = 0;
  bool outlives_host = false;
  bool is_long = false;  // "rbinvite1-", for a room of the first protocol.
};
}  // namespace detail
/// @endcond

/// All that a guest needs: the relay, the room's size, a fingerprint of the first host's key, and a
/// secret that admits whoever has it. The secret decrypts no match or message. It is wiped on
/// destruction.
class Invite {
public:
  /// Reads "rbinvite2-..." or "rbinvite1-...", as tolerantly as PairKey::parse.
  static Result<Invite> parse(std::string_view text) noexcept;

  /// The form that parse() reads: 126 characters, or 196 if it was read from "rbinvite1-...". Give
  /// it to the guests alone; the string is not wiped.
  [[nodiscard]] std::string export_secret() const;

  /// Who opened the room. Read from "rbinvite2-...", this is only a fingerprint: it equals that
  /// key, but its bytes and its text are not the key's. Room::invite() has the whole key once the
  /// room is entered.
  [[nodiscard]] const PublicKey& host() const noexcept { return host_; }

  /// Where the room is. An "rbinvite1-..." names no relay.
  [[nodiscard]] const Address& relay() const noexcept { return relay_; }

private:
  friend struct detail::InviteAccess;

  Invite(const detail::InviteTerms& terms, const Address& relay, const PublicKey& host,
         Bytes secret) noexcept;

  detail::InviteTerms terms_;
  Address relay_;
  PublicKey host_;
  detail::Secret secret_;
};

/// The settings of a Room.
struct RoomConfig {
  /// Where `rollback relay` listens, on the inner socket. A host needs this or `relays`. A guest
  /// that sets it goes there, whatever relay the invite names.
  Address relay{};

  /// Machines in the room, the host and any spectators included: 2 to 48. Unset, a host takes 2.
  /// A guest takes the host's number from the invite; if this is set and lower, join() fails.
  std::optional<std::size_t> max_members{};

  /// How long the relay or a member may be silent, at the start or later: 1 second to 24 hours.
  /// It holds during a match too, and cuts a member off before a longer Config::disconnect_timeout.
  Duration timeout = std::chrono::seconds(15);

  /// The game's channels. Its clock serves the whole room, and its `max_peers` is not used.
  ChannelConfig channel{};

  /// "rbticket1-...", from your backend, for a relay that asks for one. It is copied at creation.
  std::string_view ticket{};

  /// For the host: when it leaves or crashes, the member that came first takes its place.
  bool outlives_host = false;

  /// The game's relays, up to 8 with `relay`. A host takes the nearest, and moves the room to
  /// another if that one dies. A guest that has a list uses no other relay.
  std::vector<Address> relays{};

  /// The game's version, in up to 64 printable ASCII characters. A guest with another one is
  /// refused, and both sides can read the other's. It is copied at creation.
  std::string_view build{};

  /// An IceSocket, say. Members that both have one then bypass the relay whenever they can. Every
  /// member learns our IP addresses. It must outlive the room, and nothing else may use it.
  DirectPaths* direct_paths = nullptr;
};

/// One machine in a room.
struct RoomMember {
  Address address;      ///< Its address on the Room, which follows from its key and the invite.
  PublicKey key;        ///< Who it is, on the host's word. Compare whole keys, never parts.
  bool direct = false;  ///< Datagrams to it bypass the relay at present; see Room::set_direct_path.
};

/// What the host has decided about a match. The views live until the next one is taken.
struct MatchStart {
  std::uint32_t number = 0;  ///< 1 for the room's first match, and so on.
  std::uint64_t seed = 0;    ///< For the game's own dice. It mixes every player's randomness.
  std::span<const Player> players;  ///< By slot, ready for P2PSession::create on this Room.
  int local_player = -1;            ///< Our lowest slot, or -1 if we only watch.
  Bytes settings;                   ///< The game's own: characters, stage, input delay.
  bool under_way = false;           ///< It began before we came in, so a player must join it.
  /// This machine saw its own randomness go into `seed`. If every player did, nobody chose it
  /// alone. The host and a player together can.
  bool seed_is_fair = false;
};

/// Takes players from an invite to a match, and on to the next; in the library rollback::relay. It
/// is a RelaySocket, an EnvelopeSocket and a ChannelSocket in one, and the socket for every match
/// in the room. It allocates nothing after creation, and leaves when it is destroyed. Move it only
/// while no session is using it.
class Room final : public NonBlockingSocket {
public:
  /// The most bytes in MatchStart::settings.
  static constexpr std::size_t max_settings_size = 8192;

  /// The most characters in RoomConfig::build.
  static constexpr std::size_t max_build_size = 64;

  /// Opens a new room. `inner`, usually a UdpSocket, must outlive it.
  static Result<Room> host(const RoomConfig& config, const Identity& identity,
                           NonBlockingSocket& inner);

  /// Enters the room of `invite`. Every machine needs an identity of its own; one that comes back
  /// with the same identity has the same address.
  static Result<Room> join(const RoomConfig& config, const Identity& identity, const Invite& invite,
                           NonBlockingSocket& inner);

  /// @cond
  Room(Room&&) noexcept;
  Room& operator=(Room&&) noexcept;
  ~Room() override;
  /// @endcond

  /// Runs the room while no session is reading it. Call it every frame.
  void poll() noexcept;

  /// Whether it is in the room yet. An error is final and names the cause. A match that can
  /// still reach its players goes on, but by the next poll() we have left the room.
  Result<RoomState> status() const noexcept;

  /// Whether this machine is the host. With RoomConfig::outlives_host, a guest can become it.
  [[nodiscard]] bool is_host() const noexcept;

  /// For the host: takes the newest reason for which a guest was refused, once. It is another
  /// RoomConfig::build, or an identity that a member has.
  std::optional<Error> next_refusal() noexcept;

  /// What lets others in, once status() is RoomState::entered. It names the relay in use now.
  [[nodiscard]] const Invite& invite() const noexcept;

  /// Our address, as the other members know it.
  [[nodiscard]] Address local_address() const noexcept;

  /// Who is in the room, ourselves included, in the same order for all: the host, then by arrival.
  /// Only a poll or tick changes the list, and the view lives until then.
  [[nodiscard]] std::span<const RoomMember> members() const noexcept;

  /// The game's messages to and from members, and their round trips. The room itself adds its
  /// peers, sets its match number and polls it. Leaving or removing a member discards what is still
  /// queued, so if a last message matters, first poll until ChannelPeerStats::queued_bytes is 0.
  [[nodiscard]] ChannelSocket& channel() noexcept;

  /// For the host: announces the next match to every member. `slots` has the member that plays
  /// each slot, 1 to 16 of them, or `Address()` for an open slot. The host too takes it from
  /// next_match().
  Result<void> start_match(std::span<const Address> slots, Bytes settings = {}) noexcept;

  /// Takes the newest match that was announced, once. From then on no datagram of an earlier one
  /// passes, so call it only when the last session is over.
  std::optional<MatchStart> next_match() noexcept;

  /// Creates or joins the session of the match that was taken last, and lets up to 32 members
  /// watch it. It raises Config::max_spectators for them, and turns hot-join on for open slots.
  Result<P2PSession> play(const Config& config);

  /// Watches the match that was taken last, whose players have called play() with the same
  /// `config`.
  Result<SpectatorSession> spectate(const Config& config, const SpectatorConfig& playback = {});

  /// Asks for an open slot of the present match. Call it every frame until next_match() gives the
  /// match again, now with a slot, or until it fails with ErrorCode::room_full.
  Result<void> take_slot() noexcept;

  /// For the host: says that the match is over, so that later arrivals are not sent to it.
  Result<void> end_match() noexcept;

  /// For the host: puts a guest out, though members() lists it until the next poll or tick, or for
  /// good once status() is an error. Lock the room to keep it from coming back.
  Result<void> remove_member(const Address& member) noexcept;

  /// For the host: refuses, or again admits, everyone who is not in the room now.
  Result<void> set_locked(bool locked) noexcept;

  /// RoomConfig::direct_paths does this for you. Offers a second way to a member: a socket, usually
  /// an IceSocket, on which it has the same address. Once both sides have done so, datagrams go
  /// that way whenever it works, and through the relay otherwise. All members share one such
  /// socket. From now on the room reads it, so it must live as long as the room is in use, and
  /// nothing else may poll it.
  Result<void> set_direct_path(const Address& member, NonBlockingSocket& socket) noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void send_bulk(const Address& to, Bytes bulk) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;
  [[nodiscard]] std::size_t max_bulk_size(const Address& to) const noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  [[nodiscard]] bool may_watch(const Address& address) const noexcept override;

private:
  explicit Room(std::unique_ptr<detail::RoomCore> core) noexcept;
  static Result<Room> open(const RoomConfig& config, const Identity& identity, const Invite& invite,
                           bool hosts, NonBlockingSocket& inner);

  std::unique_ptr<detail::RoomCore> core_;
};

}  // namespace rollback
