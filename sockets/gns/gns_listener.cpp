#include "sockets/gns/gns_listener.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include <rollback/clock.hpp>

#include "sockets/gns/gns_addresses.hpp"
#include "src/basics/random.hpp"

namespace rollback::detail {
namespace {

struct ListenerList {
  std::mutex lock;
  GnsListener* newest = nullptr;
};

ListenerList& listeners() noexcept {
  static ListenerList list;
  return list;
}

}  // namespace

GnsListener::GnsListener(ISteamNetworkingSockets& library) noexcept : library_(library) {
  const std::scoped_lock locked(listeners().lock);
  older_ = std::exchange(listeners().newest, this);
}

GnsListener::~GnsListener() {
  if (handle_ != k_HSteamListenSocket_Invalid) {
    library_.CloseListenSocket(handle_);  // And with it the connections that still wait.
  }
  const std::scoped_lock locked(listeners().lock);
  GnsListener** link = &listeners().newest;
  while (*link != this) {
    link = &(*link)->older_;
  }
  *link = older_;
}

std::int64_t GnsListener::token() const noexcept {
  return reinterpret_cast<std::intptr_t>(this);
}

GnsListener::Options GnsListener::options() const noexcept {
  Options options{};
  options[0].SetPtr(k_ESteamNetworkingConfig_Callback_ConnectionStatusChanged,
                    reinterpret_cast<void*>(&on_change));
  options[1].SetInt64(k_ESteamNetworkingConfig_ConnectionUserData, token());
  return options;
}

void GnsListener::on_change(SteamNetConnectionStatusChangedCallback_t* change) noexcept {
  if (change->m_info.m_eState != k_ESteamNetworkingConnectionState_Connecting ||
      change->m_info.m_hListenSocket == k_HSteamListenSocket_Invalid) {
    return;  // The socket reads every other change from the connection itself.
  }
  const std::scoped_lock locked(listeners().lock);
  GnsListener* listener = listeners().newest;
  while (listener != nullptr && listener->token() != change->m_info.m_nUserData) {
    listener = listener->older_;
  }
  if (listener == nullptr) {
    return;
  }
  if (listener->waiting_count_ < backlog) {
    listener->waiting_[listener->waiting_count_++] = change->m_hConn;
  } else {
    listener->refuse_locked(change->m_hConn);
  }
}

Result<void> GnsListener::check_idle() const noexcept {
  if (handle_ != k_HSteamListenSocket_Invalid) {
    return Error(ErrorCode::invalid_state, "this GnsSocket is already listening");
  }
  return {};
}

Result<void> GnsListener::listen(const Address& local) noexcept {
  if (const Result<void> idle = check_idle(); !idle) {
    return idle;
  }
  if (!fits_steam_ip(local)) {
    return Error(ErrorCode::invalid_address, "listening needs an IP address with no zone");
  }
  const Options settings = options();
  SteamNetworkingIPAddr address = to_steam_ip(local);
  // The library refuses port 0, so we try ports of the dynamic range ourselves.
  Random random(static_cast<std::uint64_t>(steady_clock().now().count()));
  for (int tries = local.port() == 0 ? 64 : 1; tries > 0; --tries) {
    if (local.port() == 0) {
      address.m_port = static_cast<std::uint16_t>(49152 + (random.next() % 16384));
    }
    handle_ = library_.CreateListenSocketIP(address, int{settings.size()}, settings.data());
    if (handle_ != k_HSteamListenSocket_Invalid) {
      local_ = from_steam_ip(address);
      return {};
    }
  }
  return Error(ErrorCode::address_in_use, "GameNetworkingSockets cannot listen on port ",
               local.port(), ": it is taken, or the IP address is not this machine's");
}

Result<void> GnsListener::listen_p2p(int virtual_port) noexcept {
  if (const Result<void> idle = check_idle(); !idle) {
    return idle;
  }
  const Options settings = options();
  handle_ = library_.CreateListenSocketP2P(virtual_port, int{settings.size()}, settings.data());
  if (handle_ == k_HSteamListenSocket_Invalid) {
    return Error(ErrorCode::address_in_use, "GameNetworkingSockets cannot listen on virtual port ",
                 virtual_port, ": it is taken, or this process has no identity");
  }
  return {};
}

std::optional<HSteamNetConnection> GnsListener::next() noexcept {
  const std::scoped_lock locked(listeners().lock);
  if (waiting_count_ == 0) {
    return std::nullopt;
  }
  const HSteamNetConnection oldest = waiting_.front();
  std::copy_n(waiting_.begin() + 1, --waiting_count_, waiting_.begin());
  return oldest;
}

void GnsListener::refuse(HSteamNetConnection connection) noexcept {
  const std::scoped_lock locked(listeners().lock);
  refuse_locked(connection);
}

void GnsListener::refuse_locked(HSteamNetConnection connection) noexcept {
  library_.CloseConnection(connection, 0, "the host is full", false);
  ++refused_;
}

std::uint64_t GnsListener::refused() const noexcept {
  const std::scoped_lock locked(listeners().lock);
  return refused_;
}

}  // namespace rollback::detail
