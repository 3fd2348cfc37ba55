#include "src/c/callbacks.hpp"

namespace rollback::c {
namespace {

void ROLLBACK_CALL deliver_to_sink(void* sink, const rollback_address* from, const void* bytes,
                                   uint32_t size, int32_t bulk) {
  const bool addressed =
      from != nullptr && from->kind != ROLLBACK_ADDRESS_NONE && from->kind <= ROLLBACK_ADDRESS_IPV6;
  Address sender;
  Bytes contents;
  if (!addressed || (bulk == 0 && size > CallbackSocket::capacity) ||
      read_address(from, sender, "from") < 0 || read_bytes(bytes, size, contents, "bytes") < 0) {
    return;
  }
  if (bulk != 0) {
    static_cast<DatagramSink*>(sink)->deliver_bulk(sender, contents);
  } else {
    static_cast<DatagramSink*>(sink)->deliver(sender, contents);
  }
}

}  // namespace

CallbackSocket::~CallbackSocket() {
  if (transport_.release != nullptr) {
    transport_.release(transport_.user);
  }
}

void CallbackSocket::send_to(const Address& to, Bytes datagram) noexcept {
  const rollback_address plain = to_c(to);
  transport_.send_to(transport_.user, &plain, datagram.data(), narrow(datagram.size()));
}

void CallbackSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  if (transport_.receive_batch != nullptr) {
    transport_.receive_batch(transport_.user, saturate(max_attempts), deliver_to_sink, &sink);
    return;
  }
  for (std::size_t attempt = 0; attempt < max_attempts; ++attempt) {
    rollback_address plain{};
    const std::int32_t size = transport_.receive(transport_.user, &plain, buffer_.data(), capacity);
    if (size < 0) {
      return;
    }
    deliver_to_sink(&sink, &plain, buffer_.data(), static_cast<std::uint32_t>(size), 0);
  }
}

std::size_t CallbackSocket::max_datagram_size(const Address& to) const noexcept {
  if (transport_.get_max_datagram_size != nullptr) {
    const rollback_address plain = to_c(to);
    return std::min(transport_.get_max_datagram_size(transport_.user, &plain), capacity);
  }
  return transport_.max_datagram_size != 0 ? transport_.max_datagram_size
                                           : default_max_datagram_size;
}

void CallbackSocket::flush() noexcept {
  if (transport_.flush != nullptr) {
    transport_.flush(transport_.user);
  }
}

void CallbackSocket::reject(const Address& from) noexcept {
  if (transport_.reject != nullptr) {
    const rollback_address plain = to_c(from);
    transport_.reject(transport_.user, &plain);
  }
}

bool CallbackSocket::is_own_address(const Address& address) const noexcept {
  const rollback_address plain = to_c(address);
  return transport_.is_own_address != nullptr &&
         transport_.is_own_address(transport_.user, &plain) != 0;
}

Result<void> CallbackSocket::send_status(const Address& to) const noexcept {
  if (transport_.get_send_failure != nullptr) {
    const rollback_address plain = to_c(to);
    if (const char* reason = transport_.get_send_failure(transport_.user, &plain)) {
      return Error(ErrorCode::system_error, reason);
    }
  }
  return {};
}

std::size_t CallbackSocket::max_bulk_size(const Address& to) const noexcept {
  const rollback_address plain = to_c(to);
  return transport_.get_max_bulk_size != nullptr
             ? transport_.get_max_bulk_size(transport_.user, &plain)
             : 0;
}

void CallbackSocket::send_bulk(const Address& to, Bytes bulk) noexcept {
  const rollback_address plain = to_c(to);
  const auto send = transport_.send_bulk != nullptr ? transport_.send_bulk : transport_.send_to;
  send(transport_.user, &plain, bulk.data(), narrow(bulk.size()));
}

TransportStats CallbackSocket::transport_stats(const Address& to) const noexcept {
  TransportStats known;
  if (transport_.get_stats == nullptr) {
    return known;
  }
  const rollback_address address = to_c(to);
  rollback_transport_stats plain{sizeof plain, 0, -1, -1, -1};
  transport_.get_stats(transport_.user, &address, &plain);
  if (plain.round_trip_ns >= 0) {
    known.round_trip = Duration(plain.round_trip_ns);
  }
  if (plain.loss >= 0) {
    known.loss = std::min(plain.loss, 1.0);
  }
  if (plain.queued_bytes >= 0) {
    known.queued_bytes =
        static_cast<std::uint32_t>(std::min<std::int64_t>(plain.queued_bytes, UINT32_MAX));
  }
  return known;
}

void CallbackSocket::poll() const noexcept {
  if (transport_.poll != nullptr) {
    transport_.poll(transport_.user);
  }
}

bool CallbackSocket::may_watch(const Address& address) const noexcept {
  const rollback_address plain = to_c(address);
  return transport_.may_watch != nullptr && transport_.may_watch(transport_.user, &plain) != 0;
}

Result<void> CallbackSocket::open_path(const Address& own, const Address& peer) noexcept {
  const rollback_address ours = to_c(own);
  const rollback_address theirs = to_c(peer);
  if (const char* reason = transport_.open_path(transport_.user, &ours, &theirs)) {
    return Error(ErrorCode::system_error, reason);
  }
  return {};
}

void CallbackSocket::close_path(const Address& peer) noexcept {
  const rollback_address plain = to_c(peer);
  transport_.close_path(transport_.user, &plain);
}

std::string_view CallbackSocket::next_signal(const Address& peer) noexcept {
  const rollback_address plain = to_c(peer);
  return optional_text(transport_.next_signal(transport_.user, &plain));
}

void CallbackSocket::take_signal(const Address& peer, std::string_view signal) noexcept {
  const rollback_address plain = to_c(peer);
  transport_.take_signal(transport_.user, &plain, signal.data(), narrow(signal.size()));
}

}  // namespace rollback::c
