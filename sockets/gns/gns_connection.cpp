#include "sockets/gns/gns_connection.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include <steam/isteamnetworkingutils.h>

#include "sockets/gns/gns_addresses.hpp"
#include "src/basics/printable.hpp"

namespace rollback::detail {
namespace {

// The library takes the message even if it fails. A template, as newer releases ask whether to.
bool hand_over(auto& library, SteamNetworkingMessage_t* message) noexcept {
  int64 number = 0;
  if constexpr (requires { library.SendMessages(1, &message, &number, true); }) {
    library.SendMessages(1, &message, &number, true);
  } else {
    library.SendMessages(1, &message, &number);
  }
  return number > 0;
}

// Only SendMessages can choose a lane.
bool send_message(const GnsContext& context, HSteamNetConnection handle, Bytes bytes,
                  int flags) noexcept {
  SteamNetworkingMessage_t* message =
      SteamNetworkingUtils()->AllocateMessage(static_cast<int>(bytes.size()));
  if (message == nullptr) {
    return false;
  }
  std::ranges::copy(bytes, static_cast<std::byte*>(message->m_pData));
  message->m_conn = handle;
  message->m_nFlags = flags;
  message->m_idxLane = static_cast<uint16>(context.config.lane);
  return hand_over(context.library, message);
}

std::size_t unfragmented_size(HSteamNetConnection handle) noexcept {
  int32 value = 0;
  std::size_t size = sizeof(value);
  ESteamNetworkingConfigDataType type{};
  const bool known = SteamNetworkingUtils()->GetConfigValue(
                         k_ESteamNetworkingConfig_MTU_DataSize, k_ESteamNetworkingConfig_Connection,
                         static_cast<std::intptr_t>(handle), &type, &value, &size) > 0;
  constexpr std::size_t usual = NonBlockingSocket::default_max_datagram_size;
  return known && value > 0 ? std::min(usual, static_cast<std::size_t>(value)) : usual;
}

}  // namespace

EResult read_lane(const GnsContext& context, HSteamNetConnection handle,
                  SteamNetConnectionRealTimeLaneStatus_t& lane) noexcept {
  std::array<SteamNetConnectionRealTimeLaneStatus_t, gns_max_lane + 1> lanes{};
  const EResult result = context.library.GetConnectionRealTimeStatus(
      handle, nullptr, context.config.lane + 1, lanes.data());
  lane = lanes[static_cast<std::size_t>(context.config.lane)];
  return result;
}

void GnsConnection::attach(HSteamNetConnection handle, Owner owner) noexcept {
  close("a newer connection took its place");
  handle_ = handle;
  owner_ = owner;
  if (!is_attached()) {
    note_end(k_ESteamNetConnectionEnd_Misc_Generic, "the library refused to start a connection");
    return;
  }
  if (owner == Owner::socket) {
    context_->library.ConfigureConnectionLanes(handle, context_->config.lane + 1, nullptr, nullptr);
  }
  status_.state = GnsState::connecting;
  refresh();
}

void GnsConnection::close(const char* cause) noexcept {
  while (queued_ > 0) {
    pop();
  }
  if (!is_attached()) {
    return;
  }
  if (has_unsent()) {
    // The library lingers only for reliable messages, so one follows the session's goodbye.
    send_message(*context_, handle_, {}, k_nSteamNetworkingSend_ReliableNoNagle);
  }
  if (status_.state != GnsState::closed) {
    note_end(k_ESteamNetConnectionEnd_App_Generic, cause);
  }
  if (owner_ == Owner::socket) {
    context_->library.CloseConnection(handle_, 0, cause, true);
  }
  handle_ = k_HSteamNetConnection_Invalid;
}

bool GnsConnection::has_unsent() const noexcept {
  SteamNetConnectionRealTimeLaneStatus_t lane{};
  return owner_ == Owner::socket && status_.state == GnsState::open &&
         read_lane(*context_, handle_, lane) == k_EResultOK && lane.m_cbPendingUnreliable > 0;
}

void GnsConnection::reset(const char* cause) noexcept {
  close(cause);
  *this = GnsConnection(*context_, queue_);
}

void GnsConnection::note_end(int reason, const char* cause) noexcept {
  status_ = {.state = GnsState::closed, .end_reason = reason};
  cause_ = {};
  std::memcpy(cause_.data(), cause, strnlen(cause, cause_.size() - 1));
}

void GnsConnection::refresh() noexcept {
  if (!is_attached() || status_.state == GnsState::closed) {
    return;
  }
  SteamNetConnectionInfo_t info{};
  if (!context_->library.GetConnectionInfo(handle_, &info)) {
    note_end(k_ESteamNetConnectionEnd_App_Generic, "the game closed the connection");
  } else if (info.m_eState == k_ESteamNetworkingConnectionState_ClosedByPeer ||
             info.m_eState == k_ESteamNetworkingConnectionState_ProblemDetectedLocally) {
    note_end(info.m_eEndReason, info.m_szEndDebug);
  } else if (info.m_eState == k_ESteamNetworkingConnectionState_Connected &&
             status_.state != GnsState::open) {
    status_.state = GnsState::open;
    status_.authenticated = is_authenticated(info);
    max_unfragmented_ = unfragmented_size(handle_);
    ++context_->stats.opened;
  }
}

void GnsConnection::send(Bytes datagram) noexcept {
  GnsStats& stats = context_->stats;
  SteamNetConnectionRealTimeLaneStatus_t lane{};
  if (status_.state != GnsState::open || read_lane(*context_, handle_, lane) != k_EResultOK) {
    ++stats.not_connected;
    return;
  }
  // NoDelay is meant to do this, but the open-source library queues two seconds' worth regardless.
  const bool has_room = static_cast<std::size_t>(lane.m_cbPendingUnreliable) + datagram.size() <=
                        context_->config.send_queue_size;
  if (has_room &&
      send_message(*context_, handle_, datagram, k_nSteamNetworkingSend_UnreliableNoDelay)) {
    ++stats.sent;
    return;
  }
  refresh();
  ++(status_.state == GnsState::open ? stats.queue_full : stats.not_connected);
}

void GnsConnection::hold(GnsMessage message) noexcept {
  if (queued_ == queue_.size()) {
    pop();
    ++context_->stats.unread;
  }
  queue_[(oldest_ + queued_++) % queue_.size()] = std::move(message);
}

GnsMessage GnsConnection::pop() noexcept {
  --queued_;
  return std::move(queue_[std::exchange(oldest_, (oldest_ + 1) % queue_.size())]);
}

GnsMessage GnsConnection::read() noexcept {
  if (owner_ == Owner::game || !is_attached()) {
    return queued_ > 0 ? pop() : nullptr;
  }
  SteamNetworkingMessage_t* message = nullptr;
  if (context_->library.ReceiveMessagesOnConnection(handle_, &message, 1) == 1) {
    return GnsMessage(message);
  }
  if (status_.state == GnsState::closed) {
    close(nullptr);
  }
  return nullptr;
}

Result<void> GnsConnection::send_status() const noexcept {
  if (status_.state == GnsState::open) {
    return {};
  }
  if (status_.end_reason == 0 && status_.state == GnsState::connecting) {
    return Error(ErrorCode::no_answer, "the connection is not open yet");
  }
  return Error(ErrorCode::no_answer, "the connection ended with code ", status_.end_reason, ": ",
               Quoted::start_of(cause_.data(), cause_.size()));
}

TransportStats GnsConnection::transport_stats() const noexcept {
  SteamNetConnectionRealTimeStatus_t now{};
  if (status_.state != GnsState::open ||
      context_->library.GetConnectionRealTimeStatus(handle_, &now, 0, nullptr) != k_EResultOK) {
    return {};
  }
  TransportStats stats;
  stats.queued_bytes = static_cast<std::size_t>(now.m_cbPendingUnreliable) +
                       static_cast<std::size_t>(now.m_cbPendingReliable);
  if (now.m_nPing >= 0) {
    stats.round_trip = std::chrono::milliseconds(now.m_nPing);
  }
  // The peer measures it, so it may be anything. It is negative until the peer's first report.
  if (now.m_flConnectionQualityRemote >= 0 && now.m_flConnectionQualityRemote <= 1) {
    stats.loss = 1 - double{now.m_flConnectionQualityRemote};
  }
  return stats;
}

}  // namespace rollback::detail
