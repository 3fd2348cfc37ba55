#include <rollback/lan.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
namespace rollback::c {

template <class Kind>
struct LanState {
  std::shared_ptr<const Clock> clock;
  std::shared_ptr<SocketState> socket;
  std::optional<Kind> object;
};

}  // namespace rollback::c

// NOLINTBEGIN(readability-identifier-naming): C names them.
struct rollback_lan_host : detail::Allocated {
  static constexpr std::string_view name = "host";
  std::shared_ptr<LanState<LanHost>> state;
};

struct rollback_lan_browser : detail::Allocated {
  static constexpr std::string_view name = "browser";
  std::shared_ptr<LanState<LanBrowser>> state;
};

struct rollback_lan_announcer : detail::Allocated {
  static constexpr std::string_view name = "announcer";
  std::shared_ptr<LanState<LanAnnouncer>> state;
};
// NOLINTEND(readability-identifier-naming)

namespace {

rollback_lan_config default_lan_config() noexcept {
  return {.struct_size = 0,
          .beacon_port = LanConfig().beacon_port,
          .game = nullptr,
          .clock = nullptr,
          .socket = nullptr};
}

template <class Kind, class Handle, class... More>
rollback_result create_lan(const rollback_lan_config* config, Handle** handle, More... more) {
  rollback_lan_config plain = default_lan_config();
  ROLLBACK_C_TRY(read_struct(config, plain, "config"));
  ROLLBACK_C_TRY(check_port(plain.beacon_port));
  const auto state = try_make_shared<LanState<Kind>>();
  ROLLBACK_C_NEED_MEMORY(state);
  state->clock = share(plain.clock);
  state->socket = plain.socket != nullptr ? plain.socket->state : nullptr;
  Result<Kind> made =
      Kind::create({.game = optional_text(plain.game),
                    .beacon_port = static_cast<uint16_t>(plain.beacon_port),
                    .clock = state->clock.get(),
                    .socket = state->socket != nullptr ? state->socket->base : nullptr},
                   more...);
  ROLLBACK_C_TRY(report(made));
  state->object.emplace(std::move(*made));
  return give_handle(handle, state);
}

template <class Open>
rollback_result adopt_lan_room(const rollback_room_config* config, const char* identity,
                               const std::shared_ptr<SocketState>& state, rollback_socket** socket,
                               const Open& open) {
  ROLLBACK_C_NEED(identity);
  const Result<Identity> ours = Identity::parse(identity);
  ROLLBACK_C_TRY(report(ours));
  RoomConfig settings;
  ROLLBACK_C_TRY(read_room_config(config, settings, *state));
  return adopt(open(settings, *ours), state, socket);
}

const char* c_text(std::string_view terminated) noexcept {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): LanRoom promises the NUL.
  return terminated.empty() ? "" : terminated.data();
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_lan_config_init(rollback_lan_config* config,
                                                       uint32_t struct_size) {
  return init_struct(default_lan_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_lan_host_create(const rollback_lan_config* config,
                                                       uint32_t port, rollback_lan_host** host) {
  return create(host, [&] {
    ROLLBACK_C_TRY(check_port(port));
    return create_lan<LanHost>(config, host, static_cast<uint16_t>(port));
  });
}

void ROLLBACK_CALL rollback_lan_host_destroy(rollback_lan_host* host) {
  if (host != nullptr) {
    host->state->object->withdraw();  // Its room may keep it alive.
  }
  delete host;
}

rollback_result ROLLBACK_CALL rollback_lan_host_open_room(rollback_lan_host* host,
                                                          const rollback_room_config* config,
                                                          const char* identity,
                                                          rollback_socket** socket) {
  return create(socket, [&] {
    ROLLBACK_C_NEED(host);
    const auto state = try_make_shared<SocketState>();
    ROLLBACK_C_NEED_MEMORY(state);
    const auto lan = host->state;
    state->lan_host = lan;
    return adopt_lan_room(config, identity, state, socket,
                          [&](const RoomConfig& settings, const Identity& ours) {
                            return lan->object->open_room(settings, ours);
                          });
  });
}

rollback_result ROLLBACK_CALL rollback_lan_host_announce(rollback_lan_host* host,
                                                         const rollback_socket* room,
                                                         const char* name, int32_t access) {
  return with_state(host, [&](LanState<LanHost>& lan) {
    ROLLBACK_C_NEED(name);
    ROLLBACK_C_TRY(check_constant(access, LanAccess::open, "access", "ROLLBACK_LAN_ACCESS_"));
    return with<Room>(room, [&](const Room& opened) {
      return report(lan.object->announce(opened, name, static_cast<LanAccess>(access)));
    });
  });
}

rollback_result ROLLBACK_CALL rollback_lan_host_withdraw(rollback_lan_host* host) {
  return with_state(host, [](LanState<LanHost>& lan) {
    lan.object->withdraw();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_lan_browser_create(const rollback_lan_config* config,
                                                          rollback_lan_browser** browser) {
  return create(browser, [&] { return create_lan<LanBrowser>(config, browser); });
}

void ROLLBACK_CALL rollback_lan_browser_destroy(rollback_lan_browser* browser) {
  delete browser;
}

rollback_result ROLLBACK_CALL rollback_lan_browser_poll(rollback_lan_browser* browser) {
  return with_state(browser, [](LanState<LanBrowser>& lan) {
    lan.object->poll();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_lan_browser_get_room(const rollback_lan_browser* browser,
                                                            uint32_t index,
                                                            rollback_lan_room* room) {
  ROLLBACK_C_NEED(browser);
  return give_item(browser->state->object->rooms(), index, room, "room", [](const LanRoom& heard) {
    return rollback_lan_room{.struct_size = 0,
                             .players = narrow(heard.players),
                             .max_players = narrow(heard.max_players),
                             .padding = 0,
                             .id = heard.id,
                             .address = to_c(heard.address),
                             .game = c_text(heard.game),
                             .version = c_text(heard.version),
                             .name = c_text(heard.name),
                             .invite = c_text(heard.invite)};
  });
}

rollback_result ROLLBACK_CALL rollback_lan_browser_join(
    const rollback_lan_browser* browser, uint64_t id, const rollback_room_config* config,
    const char* identity, const char* invite, rollback_socket* inner, rollback_socket** socket) {
  return create(socket, [&] {
    return with_state(browser, [&](const LanState<LanBrowser>& lan) {
      ROLLBACK_C_NEED(inner);
      const auto state = wrap(*inner);
      ROLLBACK_C_NEED_MEMORY(state);
      return adopt_lan_room(
          config, identity, state, socket, [&](const RoomConfig& settings, const Identity& ours) {
            return lan.object->join(id, settings, ours, *state->inner->base, optional_text(invite));
          });
    });
  });
}

rollback_result ROLLBACK_CALL rollback_lan_browser_get_stats(const rollback_lan_browser* browser,
                                                             rollback_lan_stats* stats) {
  ROLLBACK_C_NEED(browser);
  const LanStats totals = browser->state->object->stats();
  return write_struct({.struct_size = 0,
                       .padding = 0,
                       .beacons = totals.beacons,
                       .malformed = totals.malformed,
                       .forged = totals.forged,
                       .over_limit = totals.over_limit},
                      stats, "stats");
}

rollback_result ROLLBACK_CALL rollback_lan_announcer_create(const rollback_lan_config* config,
                                                            rollback_lan_announcer** announcer) {
  return create(announcer, [&] { return create_lan<LanAnnouncer>(config, announcer); });
}

void ROLLBACK_CALL rollback_lan_announcer_destroy(rollback_lan_announcer* announcer) {
  delete announcer;
}

rollback_result ROLLBACK_CALL rollback_lan_announcer_announce(rollback_lan_announcer* announcer,
                                                              const rollback_lan_beacon* beacon) {
  return with_state(announcer, [&](LanState<LanAnnouncer>& lan) {
    rollback_lan_beacon plain{};
    ROLLBACK_C_TRY(read_struct(beacon, plain, "beacon"));
    ROLLBACK_C_TRY(check_port(plain.port));
    return report(lan.object->announce({.name = optional_text(plain.name),
                                        .version = optional_text(plain.version),
                                        .players = plain.players,
                                        .max_players = plain.max_players,
                                        .port = static_cast<uint16_t>(plain.port),
                                        .invite = optional_text(plain.invite)}));
  });
}

rollback_result ROLLBACK_CALL rollback_lan_announcer_withdraw(rollback_lan_announcer* announcer) {
  return with_state(announcer, [](LanState<LanAnnouncer>& lan) {
    lan.object->withdraw();
    return ok;
  });
}
