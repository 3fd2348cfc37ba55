#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include <rollback/lan.hpp>

#include "sockets/lan/beacon.hpp"
#include "sockets/lan/beacon_text.hpp"
#include "src/basics/fixed_list.hpp"

namespace rollback::detail::lan {

// What a browser has heard. Only silence or its own announcer takes a room off it.
class RoomList final : public DatagramSink {
public:
  RoomList(Arena& arena, std::string_view game) noexcept;

  // Beacons are delivered between these two.
  void begin_poll(Duration now) noexcept;
  void end_poll() noexcept;
  void deliver(const Address& from, Bytes datagram) noexcept override;

  [[nodiscard]] std::span<const LanRoom> rooms() const noexcept { return shown_.items(); }
  [[nodiscard]] const LanStats& stats() const noexcept { return stats_; }

private:
  struct Entry {
    void take(const Beacon& beacon) noexcept;

    AnnouncerKey key{};
    std::uint64_t revision = 0;
    bool withdrawn = false;  // It stays a while, so that a late beacon does not bring it back.
    Address source;          // With port 0.
    Duration heard{};
    Duration heard_from_source{};
    std::uint16_t port = 0;
    std::uint8_t players = 0;
    std::uint8_t max_players = 0;
    PlainText<max_text_size> game;
    PlainText<max_text_size> version;
    PlainText<max_text_size> name;
    PlainText<max_invite_size> invite;
  };

  enum class Verdict { genuine, forged, put_off };

  void add(const Address& source, const Beacon& beacon, Bytes bytes) noexcept;
  void update(Entry& entry, const Address& source, const Beacon& beacon, Bytes bytes) noexcept;
  Verdict check_signature(const Address& source, Bytes bytes) noexcept;

  PlainText<max_text_size> game_;
  FixedList<Entry> entries_;
  FixedList<LanRoom> shown_;
  FixedList<Address> checked_;  // The source of each signature that this poll has checked.
  Duration now_{};
  LanStats stats_;
};

}  // namespace rollback::detail::lan
