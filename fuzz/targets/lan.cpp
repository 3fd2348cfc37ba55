// Any bytes as a LAN beacon, then a browser that hears one honest room and a forger. It needs no
// asio.

#include <array>
#include <chrono>

#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "sockets/lan/room_list.hpp"
#include "src/basics/printable.hpp"
#include "tests/support/fixed_randomness.hpp"

namespace rollback::fuzz {
namespace {

// The first is honest.
const detail::lan::BeaconWriter& beacon_writer(std::size_t index) {
  using detail::lan::BeaconWriter;
  static const std::array writers{BeaconWriter({std::byte{1}}), BeaconWriter({std::byte{2}}),
                                  BeaconWriter({std::byte{3}})};
  return writers[index];
}

void check_lan_text(std::string_view text, std::size_t limit) {
  require(text.size() <= limit && detail::printable(text) == text, "a text is short and printable");
}

bool check_beacon(Bytes input) {
  using namespace detail::lan;
  const PlainText<max_text_size> name(as_text(input));
  check_lan_text(name.view(), max_text_size);
  std::optional<Beacon> beacon = without_allocating([&] { return read_beacon(input); });
  if (!beacon) {
    return false;
  }
  for (const std::string_view text : {beacon->game, beacon->version, beacon->name}) {
    check_lan_text(text, max_text_size);
  }
  check_lan_text(beacon->invite, max_invite_size);
  BeaconBuffer buffer{};
  const std::optional<Beacon> again = read_beacon(beacon_writer(1).write(*beacon, buffer));
  require(again.has_value(), "a beacon can be written again");
  beacon->key = again->key;
  require(beacon == again, "a beacon survives writing");
  return true;
}

void run_lan_script(Bytes input) {
  using namespace detail::lan;
  const auto machine = [](std::size_t number) {
    return Address::from_ipv4({10, 0, 0, static_cast<std::uint8_t>(number)}, 7000);
  };
  constexpr Beacon honest{
      .revision = 5, .port = 7000, .max_players = 2, .game = "duel", .name = "Ada"};
  static BeaconBuffer honest_buffer{};
  static const Bytes honest_bytes = beacon_writer(0).write(honest, honest_buffer);

  detail::Arena arena;
  RoomList list(arena, "");
  Choices choices(input);
  Duration now{};
  for (int poll = 0; poll < 12 && !choices.empty(); ++poll) {
    now += std::chrono::milliseconds(4 * choices.below(256));
    without_allocating([&] {
      list.begin_poll(now);
      list.deliver(machine(0), honest_bytes);
      list.deliver(machine(1), input);
      for (std::size_t count = choices.below(4); count > 0; --count) {
        BeaconBuffer buffer = honest_buffer;
        std::size_t size = honest_bytes.size();
        if (choices.flag()) {
          Beacon beacon = honest;
          beacon.revision = choices.below(8);
          beacon.withdrawn = choices.flag();
          beacon.name = as_text(choices.bytes(choices.below(4)));
          size = beacon_writer(1 + choices.below(2)).write(beacon, buffer).size();
        }
        for (std::size_t edits = choices.below(3); edits > 0; --edits) {
          const std::size_t at = choices.below(size);
          buffer[at] = static_cast<std::byte>(choices.below(256));
        }
        list.deliver(machine(choices.below(4)), Bytes(buffer).first(size));
      }
      list.end_poll();
    });
    const std::span<const LanRoom> rooms = list.rooms();
    require(!rooms.empty() && rooms[0].name == "Ada" && rooms[0].game == "duel" &&
                rooms[0].players == 0 && rooms[0].address == machine(0) && rooms[0].invite.empty(),
            "nobody else changes, moves or withdraws a room");
    require(rooms.size() <= 4, "only the holder of a key lists a room");
    for (const LanRoom& room : rooms) {
      check_lan_text(room.name, max_text_size);
      require(std::ranges::count(rooms, room.id, &LanRoom::id) == 1, "a room is listed once");
    }
  }
}

}  // namespace

bool fuzz_lan(Bytes input) {
  test::restart_randomness();  // It also starts libsodium.
  run_lan_script(input);
  return check_beacon(input);
}

}  // namespace rollback::fuzz
