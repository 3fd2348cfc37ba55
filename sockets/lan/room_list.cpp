#include "sockets/lan/room_list.hpp"

#include <algorithm>

#include "codec/endian.hpp"

namespace rollback::detail::lan {
namespace {

constexpr Duration room_silence = 6 * beacon_interval;
constexpr Duration source_silence = 4 * beacon_interval;
constexpr std::ptrdiff_t rooms_per_source = 16;
constexpr std::size_t checks_per_poll = 16;
constexpr std::ptrdiff_t checks_per_source = 4;

Address with_port(const Address& address, std::uint16_t port) noexcept {
  std::array<std::uint8_t, 16> ip{};
  std::ranges::copy(address.ip(), ip.begin());
  if (address.kind() == Address::Kind::ipv4) {
    return Address::from_ipv4({ip[0], ip[1], ip[2], ip[3]}, port);
  }
  return address.kind() == Address::Kind::ipv6 ? Address::from_ipv6(ip, port, address.scope())
                                               : address;
}

}  // namespace

void RoomList::Entry::take(const Beacon& beacon) noexcept {
  key = beacon.key;
  revision = beacon.revision;
  withdrawn = beacon.withdrawn;
  port = beacon.port;
  players = beacon.players;
  max_players = beacon.max_players;
  game = PlainText<max_text_size>(beacon.game);
  version = PlainText<max_text_size>(beacon.version);
  name = PlainText<max_text_size>(beacon.name);
  invite = PlainText<max_invite_size>(beacon.invite);
}

RoomList::RoomList(Arena& arena, std::string_view game) noexcept
    : game_(game),
      entries_(arena, LanBrowser::max_rooms),
      shown_(arena, LanBrowser::max_rooms),
      checked_(arena, checks_per_poll) {}

void RoomList::begin_poll(Duration now) noexcept {
  now_ = now;
  checked_.clear();
}

// Rooms expire after the reading, so that a long frame does not empty the list.
void RoomList::end_poll() noexcept {
  entries_.erase_if([&](const Entry& entry) { return now_ - entry.heard >= room_silence; });
  shown_.clear();
  for (const Entry& entry : entries_.items()) {
    if (!entry.withdrawn) {
      shown_.push_back({.id = codec::load_le<std::uint64_t>(entry.key.data()),
                        .address = with_port(entry.source, entry.port),
                        .game = entry.game.view(),
                        .version = entry.version.view(),
                        .name = entry.name.view(),
                        .players = entry.players,
                        .max_players = entry.max_players,
                        .invite = entry.invite.view()});
    }
  }
}

void RoomList::deliver(const Address& from, Bytes datagram) noexcept {
  const std::optional<Beacon> beacon = read_beacon(datagram);
  ++(beacon ? stats_.beacons : stats_.malformed);
  if (!beacon || (!game_.view().empty() && beacon->game != game_.view())) {
    return;
  }
  const std::span<Entry> entries = entries_.items();
  const auto known = std::ranges::find(entries, beacon->key, &Entry::key);
  if (known != entries.end()) {
    update(*known, with_port(from, 0), *beacon, datagram);
  } else if (!beacon->withdrawn) {
    add(with_port(from, 0), *beacon, datagram);
  }
}

void RoomList::add(const Address& source, const Beacon& beacon, Bytes bytes) noexcept {
  if (entries_.full() ||
      std::ranges::count(entries_.items(), source, &Entry::source) >= rooms_per_source) {
    ++stats_.over_limit;
  } else if (check_signature(source, bytes) == Verdict::genuine) {
    Entry entry;
    entry.take(beacon);
    entry.source = source;
    entry.heard = now_;
    entry.heard_from_source = now_;
    entries_.push_back(entry);
  }
}

// A beacon that changes nothing needs no check, since anyone could have replayed a true one. So a
// flood that uses up the checks delays changes, but cannot make a room seem silent.
void RoomList::update(Entry& entry, const Address& source, const Beacon& beacon,
                      Bytes bytes) noexcept {
  if (beacon.revision < entry.revision) {
    return;
  }
  if (beacon.revision > entry.revision) {
    const Verdict verdict = check_signature(source, bytes);
    if (verdict == Verdict::forged) {
      return;
    }
    if (verdict == Verdict::genuine) {
      entry.take(beacon);
    }
  }
  entry.heard = now_;
  // The first address stays while it works, so a copy from elsewhere cannot draw guests away.
  if (source == entry.source || now_ - entry.heard_from_source >= source_silence) {
    entry.source = source;
    entry.heard_from_source = now_;
  }
}

RoomList::Verdict RoomList::check_signature(const Address& source, Bytes bytes) noexcept {
  if (checked_.full() || std::ranges::count(checked_.items(), source) >= checks_per_source) {
    ++stats_.over_limit;
    return Verdict::put_off;
  }
  checked_.push_back(source);
  if (!has_true_signature(bytes)) {
    ++stats_.forged;
    return Verdict::forged;
  }
  return Verdict::genuine;
}

}  // namespace rollback::detail::lan
