#include <steam/steamnetworkingsockets.h>

#include <rollback/gns_socket.hpp>

#include "transports/layers.hpp"

namespace transports {
namespace {

// Valve's library, from its first use until the program ends.
struct ValveLibrary {
  ValveLibrary() : started(GameNetworkingSockets_Init(nullptr, error)) {}
  ~ValveLibrary() {
    if (started) {
      GameNetworkingSockets_Kill();
    }
  }

  SteamNetworkingErrMsg error{};
  bool started;
};

}  // namespace

OpenedCarrier open_gns(const Local& local) {
  static const ValveLibrary library;
  if (!library.started) {
    return rollback::Error(rollback::ErrorCode::system_error,
                           "GameNetworkingSockets did not start: ", library.error);
  }
  auto socket = rollback::GnsSocket::create(SteamNetworkingSockets());
  if (!socket) {
    return socket.error();
  }
  const auto listening =
      std::visit([&](const auto& where) { return socket->listen(where); }, local);
  return listening ? CarrierOf<rollback::GnsSocket>::from(std::move(socket)) : listening.error();
}

}  // namespace transports
