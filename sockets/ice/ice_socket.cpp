#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include <rollback/ice_socket.hpp>

#include "sockets/ice/agent.hpp"
#include "sockets/ice/config_check.hpp"
#include "sockets/ice/formats.hpp"
#include "sockets/ice/peer.hpp"
#include "src/basics/allocated.hpp"

namespace rollback {
namespace {

constexpr std::size_t ice_poll_attempts = 256;
constexpr std::size_t max_closing_agents = 256;

// libnice does nothing between polls, so a loading screen must not use up a deadline.
constexpr Duration longest_counted_gap = std::chrono::milliseconds(250);

Error no_such_peer(std::uint64_t id) noexcept {
  return Error(ErrorCode::invalid_argument, "peer ", id, " was not added");
}

Error has_failed(const ice::Peer& peer) noexcept {
  return Error(ErrorCode::invalid_state, "peer ", peer.id,
               " has failed: ", describe(peer.status.failure));
}

}  // namespace

std::string_view describe(IceFault fault) noexcept {
  switch (fault) {
    case IceFault::none:
      return "no fault";
    case IceFault::turn_refused:
      return "the TURN server gave no relay: check the username and password, and then its quota "
             "and that there is a route to it";
    case IceFault::turn_timed_out:
      return "the TURN server gave no relay in time: check that each server is up, and that UDP "
             "reaches it";
    case IceFault::no_path:
      return "no path to the peer worked: it has gone, it lacks our description, or the NATs "
             "between us need a TURN server";
    case IceFault::too_many_addresses:
      return "the peer sent checks from more than 64 addresses that it had not named";
    case IceFault::socket_failed:
      return "the operating system took away a socket that was needed";
  }
  return "unknown fault";
}

class IceSocket::Impl : public detail::Allocated {
public:
  explicit Impl(IceConfig settings)
      : config(std::move(settings)),
        clock_(config.clock != nullptr ? config.clock : &steady_clock()),
        last_update_(clock_->now()) {
    peers.reserve(config.max_peers);
    closing_.reserve(max_closing_agents);
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    for (ice::Peer& peer : peers) {
      retire(peer);
    }
    for (int round = 0; round < 250 && !closing_.empty(); ++round) {
      g_usleep(1000);
      run_closing_agents();
    }
  }

  ice::Peer* find(std::uint64_t id) noexcept {
    const auto found = std::ranges::find(peers, id, &ice::Peer::id);
    return found != peers.end() ? &*found : nullptr;
  }

  // Takes the peer's agent, and keeps it until it has given its relays back.
  void retire(ice::Peer& peer) noexcept {
    if (std::unique_ptr<ice::Agent> agent = std::move(peer.agent)) {
      agent->close();
      if (!agent->is_closed() && closing_.size() < max_closing_agents) {
        closing_.push_back(std::move(agent));
      }
    }
  }

  void send(const Address& to, Bytes datagram) noexcept {
    ice::Peer* const peer = to.kind() == Address::Kind::id ? find(to.id()) : nullptr;
    if (peer == nullptr || peer->status.state != IceState::connected) {
      ++stats.not_connected;
    } else if (datagram.size() > capacity) {
      ++stats.oversize;
    } else {
      outgoing_[0] = ice::data_marker;
      std::ranges::copy(datagram, outgoing_.begin() + 1);
      ++(peer->agent->send(Bytes(outgoing_).first(1 + datagram.size())) ? stats.sent
                                                                        : stats.send_errors);
    }
  }

  void receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
    read_in_turn(max_attempts, sink);
    const Duration now = clock_->now();
    const Duration elapsed = std::min(now - std::exchange(last_update_, now), longest_counted_gap);
    for (ice::Peer& peer : peers) {
      if (peer.agent == nullptr) {
        continue;
      }
      if (!std::exchange(peer.drained, false)) {
        peer.agent->run(nullptr);
      }
      peer.update(config, elapsed);
      if (peer.status.state == IceState::failed) {
        retire(peer);
      }
    }
    run_closing_agents();
  }

  // Keeps time from before a first peer existed off its deadline.
  void restart_time_if_unused() noexcept {
    if (peers.empty()) {
      last_update_ = clock_->now();
    }
  }

  IceConfig config;
  std::vector<ice::Peer> peers;
  IceStats stats;
  std::string signal;  // The last that next_signal gave.

private:
  // One packet from each peer in turn, so that a flood from one delays no other.
  void read_in_turn(std::size_t attempts, DatagramSink* sink) noexcept {
    using Activity = ice::Agent::Activity;
    for (std::size_t quiet = 0; attempts > 0 && quiet < peers.size();) {
      turn_ = (turn_ + 1) % peers.size();
      ice::Peer& peer = peers[turn_];
      const Activity activity =
          peer.drained || peer.agent == nullptr ? Activity::idle : peer.agent->run(&incoming_);
      if (activity == Activity::idle) {
        peer.drained = true;
        ++quiet;
        continue;
      }
      quiet = 0;
      --attempts;
      if (activity == Activity::packet) {
        hand_on(peer.id, sink);
      }
    }
  }

  void hand_on(std::uint64_t id, DatagramSink* sink) noexcept {
    if (incoming_.size > incoming_.bytes.size()) {
      ++stats.oversize;
      return;
    }
    const std::optional<Bytes> datagram =
        ice::datagram_in(Bytes(incoming_.bytes).first(incoming_.size));
    if (!datagram) {
      ++stats.malformed;
    } else if (sink == nullptr) {
      ++stats.unread;
    } else {
      ++stats.received;
      sink->deliver(Address::from_id(id), *datagram);
    }
  }

  void run_closing_agents() noexcept {
    for (const std::unique_ptr<ice::Agent>& agent : closing_) {
      agent->run(nullptr);
    }
    std::erase_if(closing_, [](const auto& agent) { return agent->is_closed(); });
  }

  const Clock* clock_;
  Duration last_update_;
  std::vector<std::unique_ptr<ice::Agent>> closing_;
  std::size_t turn_ = 0;
  ice::Packet incoming_;
  std::array<std::byte, 1 + capacity> outgoing_{};
};

Result<IceSocket> IceSocket::create(const IceConfig& config) {
  if (const Result<void> checked = ice::check_config(config); !checked) {
    return checked.error();
  }
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(config));
  if (impl == nullptr) {
    return Error(ErrorCode::out_of_memory, "not enough memory for an ICE socket");
  }
  return IceSocket(std::move(impl));
}

IceSocket::IceSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
IceSocket::IceSocket(IceSocket&&) noexcept = default;
IceSocket& IceSocket::operator=(IceSocket&&) noexcept = default;
IceSocket::~IceSocket() = default;

Result<void> IceSocket::add_peer(std::uint64_t id) {
  const IceConfig& config = impl_->config;
  if (id == config.local_id) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " is our own IceConfig::local_id");
  }
  if (impl_->find(id) != nullptr) {
    return Error(ErrorCode::invalid_argument, "peer ", id, " was already added");
  }
  if (impl_->peers.size() == config.max_peers) {
    return Error(ErrorCode::invalid_state, "there is no room for peer ", id,
                 ": IceConfig::max_peers is ", config.max_peers);
  }
  Result<std::unique_ptr<ice::Agent>> agent = ice::Agent::open(config, config.local_id < id);
  if (!agent) {
    return agent.error();
  }
  impl_->restart_time_if_unused();
  impl_->peers.push_back({.id = id, .agent = std::move(*agent)});
  return {};
}

Result<void> IceSocket::remove_peer(std::uint64_t id) noexcept {
  ice::Peer* const peer = impl_->find(id);
  if (peer == nullptr) {
    return no_such_peer(id);
  }
  impl_->retire(*peer);
  impl_->peers.erase(impl_->peers.begin() + (peer - impl_->peers.data()));
  return {};
}

Result<std::string> IceSocket::local_description(std::uint64_t id) const {
  const ice::Peer* const peer = impl_->find(id);
  if (peer == nullptr) {
    return no_such_peer(id);
  }
  if (peer->status.state == IceState::failed) {
    return has_failed(*peer);
  }
  if (!peer->local) {
    return Error(ErrorCode::invalid_state, "peer ", id, " is still gathering; keep polling");
  }
  return ice::to_text(*peer->local);
}

Result<void> IceSocket::set_remote_description(std::uint64_t id,
                                               std::string_view description) noexcept {
  ice::Peer* const peer = impl_->find(id);
  if (peer == nullptr) {
    return no_such_peer(id);
  }
  if (peer->status.state == IceState::failed) {
    return has_failed(*peer);
  }
  if (peer->remote) {
    return Error(ErrorCode::invalid_state, "peer ", id,
                 " already has a description; to start again, remove it and add it anew");
  }
  const Result<ice::Description> remote =
      ice::parse_description(description, ice::allows_loopback(impl_->config));
  if (!remote) {
    return remote.error();
  }
  if (peer->local && peer->local->password == remote->password) {
    return Error(ErrorCode::invalid_argument, "bad ICE description: it is our own, not the peer's");
  }
  peer->remote = *remote;
  return {};
}

Result<IceStatus> IceSocket::status(std::uint64_t id) const noexcept {
  const ice::Peer* const peer = impl_->find(id);
  return peer != nullptr ? Result<IceStatus>(peer->status) : no_such_peer(id);
}

Result<void> IceSocket::open_path(const Address& own, const Address& peer) noexcept {
  impl_->config.local_id = own.id();
  return add_peer(peer.id());
}

void IceSocket::close_path(const Address& peer) noexcept {
  static_cast<void>(remove_peer(peer.id()));  // That it is not there is as good.
}

std::string_view IceSocket::next_signal(const Address& peer) noexcept {
  ice::Peer* const found = impl_->find(peer.id());
  if (found == nullptr || !found->local || std::exchange(found->signalled, true)) {
    return {};
  }
  impl_->signal = ice::to_text(*found->local);
  return impl_->signal;
}

// Without a good description there is no path, and a room stays on its relay.
void IceSocket::take_signal(const Address& peer, std::string_view signal) noexcept {
  static_cast<void>(set_remote_description(peer.id(), signal));
}

void IceSocket::poll() noexcept {
  impl_->receive(ice_poll_attempts, nullptr);
}

IceStats IceSocket::stats() const noexcept {
  return impl_->stats;
}

void IceSocket::send_to(const Address& to, Bytes datagram) noexcept {
  impl_->send(to, datagram);
}

void IceSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  impl_->receive(max_attempts, &sink);
}

}  // namespace rollback
