#include <algorithm>

#include <rollback/socket_check.hpp>

namespace rollback {

void SocketProbe::send_to(const Address& to, Bytes datagram) noexcept {
  if (to.kind() != Address::Kind::none) {
    destinations_.insert(to);
  }
  inner_->send_to(to, datagram);
}

void SocketProbe::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  struct Counter final : DatagramSink {
    Counter(std::size_t& total, DatagramSink& above) noexcept : count(total), next(above) {}
    void deliver(const Address& from, Bytes datagram) noexcept override {
      ++count;
      next.deliver(from, datagram);
    }
    void deliver_bulk(const Address& from, Bytes bulk) noexcept override {
      ++count;
      next.deliver_bulk(from, bulk);
    }
    std::size_t& count;
    DatagramSink& next;
  } counter(delivered_, sink);
  inner_->receive(max_attempts, counter);
}

std::size_t SocketProbe::max_datagram_size(const Address& to) const noexcept {
  return std::min(inner_->max_datagram_size(to), size_limit_);
}

void SocketProbe::flush() noexcept {
  flushed_ = true;
  inner_->flush();
}

void SocketProbe::reject(const Address& from) noexcept {
  rejected_a_destination_ = rejected_a_destination_ || destinations_.contains(from);
  inner_->reject(from);
}

bool SocketProbe::is_own_address(const Address& address) const noexcept {
  return inner_->is_own_address(address);
}

std::size_t SocketProbe::max_bulk_size(const Address& to) const noexcept {
  return inner_->max_bulk_size(to);
}

void SocketProbe::send_bulk(const Address& to, Bytes bulk) noexcept {
  inner_->send_bulk(to, bulk);
}

TransportStats SocketProbe::transport_stats(const Address& to) const noexcept {
  return inner_->transport_stats(to);
}

Result<void> SocketProbe::send_status(const Address& to) const noexcept {
  return inner_->send_status(to);
}

}  // namespace rollback
