#include "transports/transport.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <iomanip>
#include <span>
#include <sstream>
#include <utility>

#include <rollback/udp_socket.hpp>

#include "common/bad_link.hpp"
#include "transports/layers.hpp"

namespace transports {
namespace {

using rollback::Result;

struct Recipe {
  std::string_view name;
  OpenedCarrier (*open_carrier)(const Local&);
  OpenedGuard (*open_guard)(const Transport::Config&, rollback::NonBlockingSocket&);
};

// Without Steam, GameNetworkingSockets does not prove who a peer is, so it gets the envelope too.
constexpr std::array recipes{
    Recipe{"udp", open_udp, open_envelope},   Recipe{"tcp", open_tcp, open_envelope},
#ifdef HAS_ENET
    Recipe{"enet", open_enet, open_envelope},
#endif
#ifdef HAS_GNS
    Recipe{"gns", open_gns, open_envelope},
#endif
#ifdef HAS_QUIC
    Recipe{"quic", open_udp, open_quic},
#endif
};

Result<Local> parse_local(const std::string& text) {
  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  if (const auto parsed = std::from_chars(text.data(), end, port);
      parsed.ec == std::errc() && parsed.ptr == end) {
    return Local(port);
  }
  const Result<rollback::Address> address = rollback::UdpSocket::resolve(text);
  return address ? Result<Local>(*address) : address.error();
}

}  // namespace

Result<std::unique_ptr<Transport>> Transport::open(const Config& config) {
  const std::span known(recipes);
  const auto recipe = std::ranges::find(known, std::string_view(config.name), &Recipe::name);
  if (recipe == known.end()) {
    return rollback::Error(rollback::ErrorCode::invalid_config, "this build has no transport ",
                           config.name, "; install its library and build again");
  }
  const Result<Local> local = parse_local(config.bind);
  OpenedCarrier carrier = local ? recipe->open_carrier(*local) : local.error();
  if (!carrier) {
    return carrier.error();
  }
  auto impaired = rollback::ImpairedSocket::create(config.impairment, (*carrier)->socket());
  if (!impaired) {
    return impaired.error();
  }
  std::unique_ptr<Transport> transport(new Transport);
  transport->carrier_ = *std::move(carrier);
  OpenedGuard guard =
      recipe->open_guard(config, transport->impaired_.emplace(*std::move(impaired)));
  if (!guard) {
    return guard.error();
  }
  transport->guard_ = *std::move(guard);
  return transport;
}

Transport::Transport() = default;

Transport::~Transport() {
  guard_.reset();  // It may say goodbye.
  common::send_the_rest(*impaired_);
  carrier_->socket().flush();
}

Result<void> Transport::add_peer(std::uint64_t id, const PeerKey& key,
                                 const std::optional<rollback::Address>& address) {
  const Result<void> connecting = address ? carrier_->connect(*address) : Result<void>();
  return connecting ? guard_->add_peer(id, key, address) : connecting;
}

rollback::NonBlockingSocket& Transport::socket() const {
  return guard_->socket();
}

rollback::Address Transport::local_address() const {
  return carrier_->local_address();
}

std::string Transport::explain_silence(std::uint64_t id) const {
  return guard_->explain_silence(id);
}

std::string describe(const rollback::TransportStats& stats) {
  std::ostringstream text;
  if (stats.round_trip) {
    text << ", round trip " << *stats.round_trip / std::chrono::milliseconds(1) << " ms";
  }
  if (stats.loss) {
    text << ", " << std::fixed << std::setprecision(1) << 100 * *stats.loss << "% lost";
  }
  if (stats.queued_bytes) {
    text << ", " << *stats.queued_bytes << " bytes queued";
  }
  return text.str().erase(0, 2);
}

}  // namespace transports
