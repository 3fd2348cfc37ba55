#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <rollback/keys.hpp>
#include <rollback/simulator.hpp>

namespace transports {

inline constexpr std::array<std::string_view, 5> names{"udp", "tcp", "enet", "gns", "quic"};

/// How a peer proves who it is. A public key works with every transport, and needs our identity.
using PeerKey = std::variant<rollback::PairKey, rollback::PublicKey>;

class Carrier;
class Guard;

/// An encrypted socket over the transport of a given name. The datagrams go
/// socket() -> a Guard, which encrypts -> ImpairedSocket -> a Carrier, which has the port.
class Transport {
public:
  struct Config {
    std::string name = "udp";
    std::string bind = "0";  ///< A port on all interfaces, or an address with one.
    std::uint64_t own_id = 0;
    std::optional<rollback::Identity> identity{};
    rollback::SimulatorConfig impairment{};
  };

  static rollback::Result<std::unique_ptr<Transport>> open(const Config& config);

  /// Lets the last datagrams leave.
  ~Transport();

  /// Admits a peer as `Address::from_id(id)`. With an address we call it; without one we wait.
  rollback::Result<void> add_peer(std::uint64_t id, const PeerKey& key,
                                  const std::optional<rollback::Address>& address);

  [[nodiscard]] rollback::NonBlockingSocket& socket() const;

  /// The socket below the encryption, for a Room, which brings its own.
  [[nodiscard]] rollback::NonBlockingSocket& plain_socket() { return *impaired_; }

  [[nodiscard]] rollback::Address local_address() const;

  /// Why a peer has not connected, as a sentence. Empty if it has, or if we cannot tell.
  [[nodiscard]] std::string explain_silence(std::uint64_t id) const;

private:
  Transport();

  std::unique_ptr<Carrier> carrier_;
  std::optional<rollback::ImpairedSocket> impaired_;
  std::unique_ptr<Guard> guard_;
};

/// Such as "round trip 61 ms, 2.1% lost, 0 bytes queued". Empty if no figure is known.
std::string describe(const rollback::TransportStats& stats);

}  // namespace transports
