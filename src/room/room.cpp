#include <new>
#include <utility>

#include <rollback/room.hpp>

#include "sockets/channel/control_stream.hpp"
#include "src/room/invite.hpp"
#include "src/room/room_guest.hpp"
#include "src/room/room_host.hpp"

namespace rollback {
namespace {

Result<detail::RoomHost*> as_host(detail::RoomCore& core) noexcept {
  if (!core.is_host()) {
    return Error(ErrorCode::invalid_state, "only the host of the room can do that");
  }
  return static_cast<detail::RoomHost*>(&core);
}

}  // namespace

Result<Room> Room::host(const RoomConfig& config, const Identity& identity,
                        NonBlockingSocket& inner) {
  const Invite invite =
      detail::generate_invite(config.max_members.value_or(2), identity.public_key());
  return open(new (std::nothrow) detail::RoomHost(config, identity, invite), config, inner);
}

Result<Room> Room::join(const RoomConfig& config, const Identity& identity, const Invite& invite,
                        NonBlockingSocket& inner) {
  return open(new (std::nothrow) detail::RoomGuest(config, identity, invite), config, inner);
}

Result<Room> Room::open(detail::RoomCore* core, const RoomConfig& config,
                        NonBlockingSocket& inner) {
  Room room{std::unique_ptr<detail::RoomCore>(core)};
  if (core == nullptr || core->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a room");
  }
  if (const Result<void> opened = core->open(config, inner); !opened) {
    // Its parts would name settings that a room does not have.
    return opened.error().code() != ErrorCode::out_of_memory
               ? opened.error()
               : Error(ErrorCode::out_of_memory, "not enough memory for a room of ",
                       detail::terms_of(core->invite).max_members,
                       " members; the host's RoomConfig::max_members and the channels' sizes "
                       "decide how much it takes");
  }
  return room;
}

Room::Room(std::unique_ptr<detail::RoomCore> core) noexcept : core_(std::move(core)) {}
Room::Room(Room&&) noexcept = default;
Room& Room::operator=(Room&&) noexcept = default;
Room::~Room() = default;

void Room::poll() noexcept {
  core_->channel->poll();
  core_->run();
  core_->leave_if_failed();
}

Result<RoomState> Room::status() const noexcept {
  return core_->status();
}

const Invite& Room::invite() const noexcept {
  return core_->invite;
}

Address Room::local_address() const noexcept {
  return core_->local_address;
}

std::span<const RoomMember> Room::members() const noexcept {
  return core_->members.items();
}

ChannelSocket& Room::channel() noexcept {
  return *core_->channel;
}

Result<void> Room::start_match(std::span<const Address> slots, Bytes settings) noexcept {
  const Result<detail::RoomHost*> host = as_host(*core_);
  return host ? (*host)->start_match(slots, settings) : host.error();
}

std::optional<MatchStart> Room::next_match() noexcept {
  return core_->next_match();
}

Result<void> Room::end_match() noexcept {
  const Result<detail::RoomHost*> host = as_host(*core_);
  if (!host) {
    return host.error();
  }
  (*host)->end_match();
  return {};
}

Result<void> Room::remove_member(const Address& member) noexcept {
  const Result<detail::RoomHost*> host = as_host(*core_);
  return host ? (*host)->remove(member) : host.error();
}

Result<void> Room::set_locked(bool locked) noexcept {
  const Result<detail::RoomHost*> host = as_host(*core_);
  if (!host) {
    return host.error();
  }
  (*host)->set_locked(locked);
  return {};
}

Result<void> Room::set_direct_path(const Address& member, NonBlockingSocket& socket) noexcept {
  if (member == core_->local_address) {
    return Error(ErrorCode::invalid_address, "that is our own address");
  }
  const Result<void> known = core_->check_member(member);
  return known ? core_->paths->add_direct(member, socket) : known;
}

bool Room::is_own_address(const Address& address) const noexcept {
  return address == core_->local_address;
}

void Room::send_to(const Address& to, Bytes datagram) noexcept {
  core_->channel->send_to(to, datagram);
}

void Room::send_bulk(const Address& to, Bytes bulk) noexcept {
  core_->channel->send_bulk(to, bulk);
}

void Room::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  core_->channel->receive(max_attempts, sink);
  core_->run();
}

std::size_t Room::max_datagram_size(const Address& to) const noexcept {
  return core_->channel->max_datagram_size(to);
}

void Room::flush() noexcept {
  core_->channel->flush();
}

void Room::reject(const Address& from) noexcept {
  core_->channel->reject(from);
}

TransportStats Room::transport_stats(const Address& to) const noexcept {
  return core_->paths->path_of(to).transport_stats(to);
}

Result<void> Room::send_status(const Address& to) const noexcept {
  return core_->paths->path_of(to).send_status(to);
}

// Also for a player who is out of the room at present, and may come back.
std::size_t Room::max_bulk_size(const Address& /*to*/) const noexcept {
  return detail::control_of(*core_->channel).bulk_capacity();
}

}  // namespace rollback
