#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/address.hpp>
#include <rollback/clock.hpp>
#include <rollback/direct_paths.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>
#include <rollback/types.hpp>

namespace rollback {

/// A standard TURN server, reached over UDP.
struct TurnServer {
  Address address;       ///< An IP address and port; see UdpSocket::resolve for names.
  std::string username;  ///< 1 to 256 bytes.
  std::string password;  ///< 1 to 256 bytes.
};

/// Who we are, and which servers an IceSocket may use. None is built in.
struct IceConfig {
  std::uint64_t local_id = 0;              ///< What other peers pass to add_peer. A Room sets it.
  std::optional<Address> stun_server{};    ///< Tells us our public address, as TURN does too.
  std::vector<TurnServer> turn_servers{};  ///< Up to 4, for when no direct path works.
  /// Up to 8 of this machine's addresses, with port 0. Empty: any but loopback and link-local ones.
  std::vector<Address> local_addresses{};
  bool relay_only = false;     ///< Use TURN alone, so that peers never learn our address.
  std::size_t max_peers = 48;  ///< 1 to 256.
  /// How long to wait for the servers before going on without them: 100 ms to 10 s.
  Duration gather_timeout = std::chrono::seconds(3);
  /// How long to look for a path once both descriptions are here: 100 ms to 120 s.
  Duration connect_timeout = std::chrono::seconds(10);
  /// For those two; libnice's own timers use real time. Null: the steady clock.
  const Clock* clock = nullptr;
};

/// How far the search for a path to one peer has come.
enum class IceState {
  gathering,   ///< Asking the servers for our addresses.
  connecting,  ///< Our description is ready. Waiting for the peer's, then trying paths.
  connected,   ///< Datagrams flow. Later silence does not undo that; a session notices it.
  failed,      ///< Final. To try again, both sides remove the peer and add it anew.
};

/// What went wrong with one peer.
enum class IceFault {
  none,                ///< Nothing.
  turn_refused,        ///< TURN gave no relay, most likely for a wrong username or password.
  turn_timed_out,      ///< TURN gave no relay within IceConfig::gather_timeout.
  no_path,             ///< Nothing worked within IceConfig::connect_timeout.
  too_many_addresses,  ///< The peer's checks came from over 64 addresses that it had not named.
  socket_failed,       ///< The operating system took away a socket that was needed.
};

/// A sentence that names the fault and what to check.
[[nodiscard]] std::string_view describe(IceFault fault) noexcept;

/// The path to one peer.
struct IceStatus {
  IceState state = IceState::gathering;  ///< See IceState.
  /// Whether a connected path runs through TURN. A direct one may replace it in the first seconds.
  bool relayed = false;
  IceFault failure = IceFault::none;     ///< Why the state is `failed`.
  IceFault turn_fault = IceFault::none;  ///< Why we have no relay, even if none proved necessary.
  bool stun_failed = false;  ///< Whether the STUN server was asked, and told us no address.
};

/// Totals for an IceSocket since creation.
struct IceStats {
  std::uint64_t sent = 0;           ///< Datagrams that libnice accepted.
  std::uint64_t received = 0;       ///< Datagrams handed to a sink.
  std::uint64_t send_errors = 0;    ///< Sends refused: a full buffer or no route, say.
  std::uint64_t not_connected = 0;  ///< Sends to anything but a connected peer.
  std::uint64_t oversize = 0;       ///< Datagrams, in or out, above IceSocket::capacity.
  std::uint64_t malformed = 0;      ///< Packets from a peer that no IceSocket would send.
  std::uint64_t unread = 0;         ///< Arrived during poll(), with no session to take them.
};

/// UDP through NATs: direct where STUN finds a way, otherwise through TURN; in the library
/// rollback::ice. Above it a peer's address is `Address::from_id(id)`. It neither encrypts nor
/// authenticates datagrams, so put an EnvelopeSocket on top. It starts no thread, but libnice and
/// GLib allocate on every call. Move it only while no session is using it.
class IceSocket final : public DirectPaths {
public:
  /// The most bytes in a datagram that it sends or delivers.
  static constexpr std::size_t capacity = 4096;

  /// The most bytes in a description.
  static constexpr std::size_t max_description_size = 1200;

  /// A socket with no peers. It sends nothing yet.
  static Result<IceSocket> create(const IceConfig& config);

  /// @cond
  IceSocket(IceSocket&&) noexcept;
  IceSocket& operator=(IceSocket&&) noexcept;
  /// @endcond

  /// The only call that waits: some 40 ms, and only if there are relays to give back.
  ~IceSocket() override;

  /// Opens ports for a peer and starts gathering.
  Result<void> add_peer(std::uint64_t id);

  /// Forgets a peer. Its relays are given back during the next calls to receive or poll.
  Result<void> remove_peer(std::uint64_t id) noexcept;

  /// One line of text to carry to that peer, and to nobody else. Fails until gathering is done.
  Result<std::string> local_description(std::uint64_t id) const;

  /// Takes the description that the peer made for us: once, at any time after add_peer. The text
  /// need not be trusted, and a refused one changes nothing.
  Result<void> set_remote_description(std::uint64_t id, std::string_view description) noexcept;

  /// The path to a peer that was added.
  Result<IceStatus> status(std::uint64_t id) const noexcept;

  /// Gathers, connects and keeps paths open; call it every frame while nothing else reads the
  /// socket. Datagrams that arrive meanwhile are dropped.
  void poll() noexcept;

  /// Totals since creation.
  [[nodiscard]] IceStats stats() const noexcept;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  Result<void> open_path(const Address& own, const Address& peer) noexcept override;
  void close_path(const Address& peer) noexcept override;
  std::string_view next_signal(const Address& peer) noexcept override;
  void take_signal(const Address& peer, std::string_view signal) noexcept override;

private:
  class Impl;
  explicit IceSocket(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rollback
