#include <new>
#include <optional>
#include <utility>

#include <rollback/lan.hpp>
#include <rollback/udp_socket.hpp>

#include "sockets/lan/beacon.hpp"
#include "sockets/lan/beacon_text.hpp"
#include "sockets/lan/embedded_relay.hpp"
#include "sockets/lan/lan_socket.hpp"
#include "src/basics/allocated.hpp"

namespace rollback {

class LanHost::Impl final : public detail::Allocated {
public:
  explicit Impl(LanAnnouncer created) noexcept : announcer(std::move(created)) {}

  LanAnnouncer announcer;
  std::optional<UdpSocket> udp;
  NonBlockingSocket* network = nullptr;
  Address address;  // For the invite, so that it also works where beacons do not arrive.
  std::optional<detail::lan::EmbeddedRelay> relay;
  Address host;  // Of the room, once it is open.
  std::size_t max_members = 0;
  detail::lan::PlainText<detail::lan::max_text_size> version;
  detail::lan::PlainText<detail::lan::max_invite_size> invite;
};

Result<LanHost> LanHost::create(const LanConfig& config, std::uint16_t port) {
  Result<LanAnnouncer> announcer = LanAnnouncer::create(config);
  if (!announcer) {
    return announcer.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(std::move(*announcer)));
  if (impl == nullptr) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a LAN host");
  }
  if (config.socket != nullptr) {
    impl->network = config.socket;
    impl->address = Address::from_ipv4({127, 0, 0, 1}, port != 0 ? port : config.beacon_port);
    return LanHost(std::move(impl));
  }
  Result<UdpSocket> udp = UdpSocket::bind(port);
  if (!udp) {
    return udp.error();
  }
  impl->address = detail::lan::likely_own_address(udp->local_address().port());
  impl->network = &impl->udp.emplace(std::move(*udp));
  return LanHost(std::move(impl));
}

LanHost::LanHost(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
LanHost::LanHost(LanHost&&) noexcept = default;
LanHost& LanHost::operator=(LanHost&&) noexcept = default;
LanHost::~LanHost() = default;

Result<Room> LanHost::open_room(const RoomConfig& config, const Identity& identity) {
  if (impl_->host != Address()) {
    return Error(ErrorCode::invalid_state, "a LanHost opens one room; create another for the next");
  }
  if (config.relay != Address() || !config.relays.empty()) {
    return Error(ErrorCode::invalid_config,
                 "RoomConfig::relay or relays is set, but a LanHost is its room's relay");
  }
  if (config.outlives_host) {
    return Error(ErrorCode::invalid_config,
                 "RoomConfig::outlives_host is set, but a LAN room's relay ends with its host");
  }
  detail::lan::EmbeddedRelay& relay = impl_->relay.emplace(*impl_->network, impl_->address);
  if (const Result<void> opened = relay.open(config); !opened) {
    return opened.error();
  }
  RoomConfig settings = config;
  settings.relay = impl_->address;
  Result<Room> room = Room::host(settings, identity, relay);
  if (room) {
    impl_->host = room->local_address();
    impl_->max_members = config.max_members.value_or(2);
    impl_->version = decltype(impl_->version)(config.build);
    impl_->invite = decltype(impl_->invite)(room->invite().export_secret());
  }
  return room;
}

Result<void> LanHost::announce(const Room& room, std::string_view name, LanAccess access) noexcept {
  if (room.local_address() != impl_->host) {
    return Error(ErrorCode::invalid_argument, "that room is not from this LanHost's open_room");
  }
  const Result<RoomState> state = room.status();
  if (!state) {
    withdraw();
    return state.error();
  }
  if (*state != RoomState::entered) {
    return {};
  }
  return impl_->announcer.announce(
      {.name = name,
       .version = impl_->version.view(),
       .players = room.members().size(),
       .max_players = impl_->max_members,
       .port = impl_->address.port(),
       .invite = access == LanAccess::open ? impl_->invite.view() : std::string_view()});
}

void LanHost::withdraw() noexcept {
  impl_->announcer.withdraw();
}

}  // namespace rollback
