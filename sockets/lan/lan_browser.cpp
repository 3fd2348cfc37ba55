#include <algorithm>
#include <new>
#include <utility>

#include <rollback/lan.hpp>

#include "sockets/lan/lan_socket.hpp"
#include "sockets/lan/room_list.hpp"
#include "src/basics/allocated.hpp"

namespace rollback {

class LanBrowser::Impl final : public detail::Allocated {
public:
  explicit Impl(const LanConfig& config) noexcept
      : socket(config, detail::lan::LanSocket::Role::browser),
        clock(config.clock != nullptr ? *config.clock : steady_clock()),
        list(arena, config.game) {}

  detail::lan::LanSocket socket;
  const Clock& clock;
  detail::Arena arena;
  detail::lan::RoomList list;
};

Result<LanBrowser> LanBrowser::create(const LanConfig& config) {
  if (const Result<void> checked = detail::lan::check_config(config, false); !checked) {
    return checked.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config));
  if (impl == nullptr || impl->arena.failed()) {
    return Error(ErrorCode::out_of_memory, "not enough memory for a LAN browser");
  }
  if (const Result<void> opened = impl->socket.open(); !opened) {
    return opened.error();
  }
  return LanBrowser(std::move(impl));
}

LanBrowser::LanBrowser(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
LanBrowser::LanBrowser(LanBrowser&&) noexcept = default;
LanBrowser& LanBrowser::operator=(LanBrowser&&) noexcept = default;
LanBrowser::~LanBrowser() = default;

void LanBrowser::poll() noexcept {
  const Duration now = impl_->clock.now();
  impl_->list.begin_poll(now);
  impl_->socket.receive(impl_->list, now);
  impl_->list.end_poll();
}

std::span<const LanRoom> LanBrowser::rooms() const noexcept {
  return impl_->list.rooms();
}

Result<Room> LanBrowser::join(std::uint64_t id, const RoomConfig& config, const Identity& identity,
                              NonBlockingSocket& inner, std::string_view invite) const {
  const std::span<const LanRoom> listed = rooms();
  const auto room = std::ranges::find(listed, id, &LanRoom::id);
  if (room == listed.end()) {
    return Error(ErrorCode::no_such_room, "that room is not announced on the LAN any more");
  }
  if (invite.empty() && room->invite.empty()) {
    return Error(ErrorCode::invalid_key, "that room is by invite only; ask its host for one");
  }
  const Result<Invite> parsed = Invite::parse(invite.empty() ? room->invite : invite);
  if (!parsed) {
    return invite.empty() ? Error(parsed.error().code(),
                                  "that room announces a bad invite: ", parsed.error().message())
                          : parsed.error();
  }
  RoomConfig settings = config;
  settings.relay = room->address;  // Whatever the invite names, which may be anywhere.
  settings.relays.clear();
  return Room::join(settings, identity, *parsed, inner);
}

LanStats LanBrowser::stats() const noexcept {
  return impl_->list.stats();
}

}  // namespace rollback
