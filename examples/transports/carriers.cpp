#include <rollback/stream_socket.hpp>
#include <rollback/udp_socket.hpp>

#include "transports/layers.hpp"

namespace transports {

OpenedCarrier open_udp(const Local& local) {
  return CarrierOf<rollback::UdpSocket>::from(
      std::visit([](const auto& where) { return rollback::UdpSocket::bind(where); }, local));
}

OpenedCarrier open_tcp(const Local& local) {
  return CarrierOf<rollback::StreamSocket>::from(
      std::visit([](const auto& where) { return rollback::StreamSocket::listen(where); }, local));
}

}  // namespace transports
