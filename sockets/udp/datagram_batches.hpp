#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <optional>
#include <utility>

#include <sys/socket.h>

#include "sockets/udp/drain.hpp"
#include "sockets/udp/packet_info.hpp"
#include "src/basics/allocated.hpp"

namespace rollback::detail {

// Reads and sends many datagrams with each system call. Only Linux has these calls.
class DatagramBatches : public Allocated {
public:
  DatagramBatches(int handle, const Address& local) noexcept : handle_(handle), local_(local) {}
  DatagramBatches(const DatagramBatches&) = delete;
  DatagramBatches& operator=(const DatagramBatches&) = delete;
  ~DatagramBatches() { send_queued(); }

  [[nodiscard]] bool has_unread() const noexcept { return next_ < filled_; }

  Reading read() noexcept {
    if (!has_unread()) {
      // A short batch has emptied the system's queue, so asking again would be a wasted call.
      if (std::exchange(was_short_, false)) {
        return {.outcome = Reading::Outcome::empty};
      }
      if (!refill()) {
        return {.outcome = errno == EAGAIN ? Reading::Outcome::empty : Reading::Outcome::error};
      }
    }
    Slot& slot = in_.slots[next_];
    const mmsghdr& header = in_.headers[next_++];
    if (header.msg_len > UdpSocket::capacity) {
      return {.outcome = Reading::Outcome::oversize};
    }
    slot.message->header = header.msg_hdr;
    return {Reading::Outcome::datagram, to_address(slot.remote),
            Bytes(slot.bytes).first(header.msg_len), PacketInfo::called_in(*slot.message)};
  }

  // `datagram` is at most UdpSocket::capacity.
  void queue(const Udp::endpoint& to, Bytes datagram, const Address& from) noexcept {
    if (queued_ == batch_size) {
      send_queued();
    }
    Slot& slot = out_.slots[queued_];
    slot.remote = to;
    std::ranges::copy(datagram, slot.bytes.begin());
    auto& message = slot.message.emplace(std::span(slot.bytes).first(datagram.size()), slot.remote);
    if (from != Address()) {
      PacketInfo::set_source(message, from);
    } else {
      message.header.msg_controllen = 0;
    }
    out_.headers[queued_++].msg_hdr = message.header;
  }

  // Returns how many datagrams the system has refused since the last call.
  std::size_t flush() noexcept {
    send_queued();
    return std::exchange(refused_, 0);
  }

private:
  static constexpr std::size_t batch_size = 32;

  struct Slot {
    Udp::endpoint remote;
    std::optional<PacketInfo::Message> message;
    std::array<std::byte, UdpSocket::capacity + 1> bytes{};  // The spare byte shows a long one.
  };

  struct Batch {
    std::array<mmsghdr, batch_size> headers{};
    std::array<Slot, batch_size> slots;
  };

  bool refill() noexcept {
    // The system has changed only the headers that it filled.
    for (std::size_t index = 0; index < filled_; ++index) {
      Slot& slot = in_.slots[index];
      slot.remote = to_endpoint(local_, local_.kind());  // Of the size that will come.
      in_.headers[index].msg_hdr = slot.message.emplace(slot.bytes, slot.remote).header;
    }
    const int count = recvmmsg(handle_, in_.headers.data(), batch_size, 0, nullptr);
    next_ = 0;
    filled_ = static_cast<std::size_t>(std::max(count, 0));
    was_short_ = filled_ > 0 && filled_ < batch_size;
    return filled_ > 0;
  }

  // The system stops at the first datagram that it refuses.
  void send_queued() noexcept {
    for (std::size_t done = 0; done < queued_;) {
      mmsghdr& first = out_.headers[done];
      const int count = sendmmsg(handle_, &first, static_cast<unsigned>(queued_ - done), 0);
      if (count > 0) {
        done += static_cast<std::size_t>(count);
      } else if (first.msg_hdr.msg_controllen > 0 && errno != EAGAIN && errno != ENOBUFS) {
        first.msg_hdr.msg_controllen = 0;  // The address that was called may be ours no longer.
      } else {
        ++refused_;
        ++done;
      }
    }
    queued_ = 0;
  }

  int handle_;
  Address local_;
  std::size_t filled_ = batch_size;  // So that the first refill prepares every header.
  std::size_t next_ = batch_size;
  bool was_short_ = false;
  std::size_t queued_ = 0;
  std::size_t refused_ = 0;
  Batch in_;
  Batch out_;
};

}  // namespace rollback::detail
