#include <new>
#include <utility>

#include <rollback/room.hpp>

#include "sockets/channel/control_stream.hpp"
#include "src/room/room_core.hpp"

namespace rollback {
namespace {

Result<detail::RoomHost*> as_host(detail::RoomCore& core) noexcept {
  if (!core.host) {
    return Error(ErrorCode::invalid_state, "only the host of the room can do that");
  }
  return &*core.host;
}

// Shows a session the holder of an open slot under the slot's own address.
class SlotTranslator final : public DatagramSink {
public:
  SlotTranslator(const detail::MatchBoard& board, DatagramSink& session) noexcept
      : board_(&board), session_(&session) {}

  void deliver(const Address& from, Bytes datagram) noexcept override {
    session_->deliver(board_->player_of(from), datagram);
  }
  void deliver_bulk(const Address& from, Bytes bulk) noexcept override {
    session_->deliver_bulk(board_->player_of(from), bulk);
  }

private:
  const detail::MatchBoard* board_;
  DatagramSink* session_;
};

}  // namespace

Result<Room> Room::host(const RoomConfig& config, const Identity& identity,
                        NonBlockingSocket& inner) {
  return open(config, identity, detail::InviteAccess::generate(config, identity.public_key()), true,
              inner);
}

Result<Room> Room::join(const RoomConfig& config, const Identity& identity, const Invite& invite,
                        NonBlockingSocket& inner) {
  return open(config, identity, invite, false, inner);
}

Result<Room> Room::open(const RoomConfig& config, const Identity& identity, const Invite& invite,
                        bool hosts, NonBlockingSocket& inner) {
  auto* core = new (std::nothrow) detail::RoomCore(config, identity, invite);
  Room room{std::unique_ptr<detail::RoomCore>(core)};
  if (core == nullptr || core->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a room");
  }
  if (const Result<void> opened = core->open(config, hosts, inner); !opened) {
    // Its parts would name settings that a room does not have.
    return opened.error().code() != ErrorCode::out_of_memory
               ? opened.error()
               : Error(ErrorCode::out_of_memory, "not enough memory for a room of ",
                       core->max_members,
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
  if (core_->failure) {
    return *core_->failure;
  }
  return core_->members.empty() ? RoomState::connecting : RoomState::entered;
}

bool Room::is_host() const noexcept {
  return core_->host.has_value();
}

std::optional<Error> Room::next_refusal() noexcept {
  return core_->host ? core_->host->doorman.next_refusal() : std::nullopt;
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
  core_->channel->send_to(core_->board.member_behind(to), datagram);
}

void Room::send_bulk(const Address& to, Bytes bulk) noexcept {
  core_->channel->send_bulk(core_->board.member_behind(to), bulk);
}

void Room::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  SlotTranslator translator(core_->board, sink);
  core_->channel->receive(max_attempts, core_->board.has_open_slots() ? translator : sink);
  core_->run();
}

std::size_t Room::max_datagram_size(const Address& to) const noexcept {
  return core_->channel->max_datagram_size(core_->board.member_behind(to));
}

void Room::flush() noexcept {
  core_->channel->flush();
}

void Room::reject(const Address& from) noexcept {
  core_->channel->reject(core_->board.member_behind(from));
}

TransportStats Room::transport_stats(const Address& to) const noexcept {
  const Address member = core_->board.member_behind(to);
  return core_->paths->path_of(member).transport_stats(member);
}

Result<void> Room::send_status(const Address& to) const noexcept {
  const Address member = core_->board.member_behind(to);
  return core_->paths->path_of(member).send_status(member);
}

// Also for a player who is out of the room at present, and may come back.
std::size_t Room::max_bulk_size(const Address& /*to*/) const noexcept {
  return detail::control_of(*core_->channel).bulk_capacity();
}

}  // namespace rollback
