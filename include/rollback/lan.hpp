#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/keys.hpp>
#include <rollback/result.hpp>
#include <rollback/room.hpp>
#include <rollback/socket.hpp>

namespace rollback {

/// The settings of a LanHost, a LanBrowser or a LanAnnouncer.
struct LanConfig {
  /// Your game's name: up to 64 bytes of UTF-8 with no control characters. It is copied at
  /// creation. Only a browser may leave it empty, and then lists the rooms of every game.
  std::string_view game{};

  std::uint16_t beacon_port = 29282;  ///< The UDP port that beacons go to. Games can share it.
  const Clock* clock = nullptr;       ///< Null: the steady clock. It must outlive its user.

  /// Null: every network of this machine. A test can give a socket instead, which must outlive its
  /// user. Beacons are sent on it to 255.255.255.255, and a LanHost serves its guests on it too.
  NonBlockingSocket* socket = nullptr;
};

/// Who can enter an announced room.
enum class LanAccess {
  invite_only,  ///< Those who got the invite some other way.
  open,         ///< Everyone on the LAN: the beacon carries the invite.
};

/// Hosts a Room with no server, by running its relay inside the game; in the library rollback::lan.
/// It starts no thread: the room's polls and ticks run the relay. It is movable at any time.
class LanHost {
public:
  /// Binds `port` for the guests, or any free port if it is 0. Nothing is announced yet.
  static Result<LanHost> create(const LanConfig& config, std::uint16_t port = 0);

  /// @cond
  LanHost(LanHost&&) noexcept;
  LanHost& operator=(LanHost&&) noexcept;
  ~LanHost();
  /// @endcond

  /// Opens its one room, as Room::host does. Leave RoomConfig::relay, relays and outlives_host
  /// unset. Destroy the room before this LanHost.
  Result<Room> open_room(const RoomConfig& config, const Identity& identity);

  /// Lists that room in the LAN's browsers, with RoomConfig::build as its version. Call it every
  /// frame for as long as the room should be listed; see LanAnnouncer::announce. An invite that
  /// LanAccess::open has given out stays valid.
  Result<void> announce(const Room& room, std::string_view name, LanAccess access) noexcept;

  /// Takes the room off the lists at once. It stays open.
  void withdraw() noexcept;

private:
  class Impl;
  explicit LanHost(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

/// A room that a LanBrowser hears. Anyone on the LAN can announce anything. The texts are valid
/// UTF-8 with no control characters, and their `data()` is NUL-terminated.
struct LanRoom {
  std::uint64_t id = 0;         ///< The same for as long as its announcer lives.
  Address address{};            ///< Where it listens: the beacon's source, with the announced port.
  std::string_view game{};      ///< Its LanConfig::game.
  std::string_view version{};   ///< Up to 64 bytes. Rooms of every version are listed.
  std::string_view name{};      ///< Up to 64 bytes. Show it as plain text, never as markup.
  std::size_t players = 0;      ///< Machines in it now.
  std::size_t max_players = 0;  ///< The most that it takes.
  std::string_view invite{};    ///< Empty if the room is by invite only.
};

/// Totals for a LanBrowser since creation.
struct LanStats {
  std::uint64_t beacons = 0;     ///< Well-formed beacons, of any game.
  std::uint64_t malformed = 0;   ///< Dropped: not a beacon of a format that this release reads.
  std::uint64_t forged = 0;      ///< Dropped: a false signature.
  std::uint64_t over_limit = 0;  ///< Put off: the list, the sender's share or the poll was full.
};

/// Lists the rooms that are announced on the LAN; in the library rollback::lan. It sends nothing
/// and starts no thread. Several can run on one machine.
class LanBrowser {
public:
  /// The most rooms in the list. When it is full, new rooms wait and listed ones stay.
  static constexpr std::size_t max_rooms = 256;

  /// Starts to listen. Rooms appear within about half a second.
  static Result<LanBrowser> create(const LanConfig& config);

  /// @cond
  LanBrowser(LanBrowser&&) noexcept;
  LanBrowser& operator=(LanBrowser&&) noexcept;
  ~LanBrowser();
  /// @endcond

  /// Reads beacons, and drops rooms that were silent for 3 seconds. Call it every frame. Once a
  /// second it asks the system for the machine's networks, and the system allocates for that.
  void poll() noexcept;

  /// Each room once, the first heard first. The view and its texts live until the next poll().
  [[nodiscard]] std::span<const LanRoom> rooms() const noexcept;

  /// Enters the listed room that has this LanRoom::id, as Room::join does. A room that is by invite
  /// only needs `invite`. RoomConfig::relay and relays are not used. The Room does not need this
  /// browser afterwards.
  Result<Room> join(std::uint64_t id, const RoomConfig& config, const Identity& identity,
                    NonBlockingSocket& inner, std::string_view invite = {}) const;

  /// Totals since creation.
  [[nodiscard]] LanStats stats() const noexcept;

private:
  class Impl;
  explicit LanBrowser(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

/// What a LanAnnouncer says.
struct LanBeacon {
  /// For people to read. It is cut to 64 bytes, and what is not plain text becomes "?".
  std::string_view name{};
  std::string_view version{};   ///< Up to 64 bytes of UTF-8 with no control characters.
  std::size_t players = 0;      ///< 0 to `max_players`.
  std::size_t max_players = 2;  ///< 1 to 255.
  std::uint16_t port = 0;       ///< Where this machine listens for guests. Required.
  std::string_view invite{};    ///< Up to 255 bytes of such text, which the whole LAN can read.
};

/// Sends the beacon alone, for a game that listens for guests in its own way; in the library
/// rollback::lan. A LanHost has one inside. It reads nothing, and withdraws when it is destroyed.
class LanAnnouncer {
public:
  /// Nothing is announced yet.
  static Result<LanAnnouncer> create(const LanConfig& config);

  /// @cond
  LanAnnouncer(LanAnnouncer&&) noexcept;
  LanAnnouncer& operator=(LanAnnouncer&&) noexcept;
  ~LanAnnouncer();
  /// @endcond

  /// Call it every frame for as long as the room should be listed. It sends twice a second, and
  /// sooner after a change. Once a second it asks the system for the machine's networks, and the
  /// system allocates for that. Having no network is not an error: one may come.
  Result<void> announce(const LanBeacon& beacon) noexcept;

  /// Takes the room off the lists at once, until the next announce().
  void withdraw() noexcept;

private:
  class Impl;
  explicit LanAnnouncer(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
