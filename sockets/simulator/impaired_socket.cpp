#include <algorithm>
#include <new>
#include <utility>

#include <rollback/simulator.hpp>

#include "sockets/simulator/delay_queue.hpp"
#include "sockets/simulator/link_model.hpp"
#include "src/basics/allocated.hpp"

namespace rollback {

class ImpairedSocket::Impl final : public DatagramSink, public detail::Allocated {
public:
  Impl(NonBlockingSocket& wrapped, const SimulatorConfig& config, const Clock& clock) noexcept
      : inner(wrapped),
        uplink(config.seed),
        link(config.seed, config.conditions),
        outbox(config, stats),
        clock_(clock),
        start_(clock.now()),
        capacity_(config.max_queued) {}

  // Counted from creation, so that the outages of a seed do not depend on the clock's origin.
  [[nodiscard]] Duration elapsed() const noexcept {
    return std::max(clock_.now() - start_, Duration::zero());
  }

  std::size_t send_due(Duration now) noexcept { return outbox.release(now, capacity_, *this); }

  void deliver(const Address& to, Bytes datagram) noexcept override { inner.send_to(to, datagram); }

  NonBlockingSocket& inner;
  SimulatorStats stats;
  detail::Uplink uplink;
  detail::LinkModel link;
  detail::DelayQueue outbox;

private:
  const Clock& clock_;
  Duration start_;
  std::size_t capacity_;
};

Result<ImpairedSocket> ImpairedSocket::create(const SimulatorConfig& config,
                                              NonBlockingSocket& inner, const Clock* clock) {
  if (const Result<void> valid = detail::validate(config); !valid) {
    return valid.error();
  }
  const Clock& time_source = clock != nullptr ? *clock : steady_clock();
  std::unique_ptr<Impl> impl(new (std::nothrow) Impl(inner, config, time_source));
  if (impl == nullptr || impl->outbox.out_of_memory()) {
    return detail::no_memory_for(config);
  }
  return ImpairedSocket(std::move(impl));
}

ImpairedSocket::ImpairedSocket(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
ImpairedSocket::ImpairedSocket(ImpairedSocket&&) noexcept = default;
ImpairedSocket& ImpairedSocket::operator=(ImpairedSocket&&) noexcept = default;
ImpairedSocket::~ImpairedSocket() = default;

Result<void> ImpairedSocket::set_conditions(const LinkConditions& conditions) noexcept {
  Result<void> valid = detail::validate(conditions);
  if (valid) {
    impl_->link.set_conditions(conditions);
  }
  return valid;
}

Result<void> ImpairedSocket::add_traffic(Duration time) noexcept {
  return impl_->uplink.add_traffic(impl_->elapsed(), time);
}

void ImpairedSocket::poll() noexcept {
  if (impl_->send_due(impl_->elapsed()) > 0) {
    impl_->inner.flush();
  }
}

SimulatorStats ImpairedSocket::stats() const noexcept {
  return impl_->stats;
}

bool ImpairedSocket::is_own_address(const Address& address) const noexcept {
  return impl_->inner.is_own_address(address);
}

void ImpairedSocket::send_to(const Address& to, Bytes datagram) noexcept {
  const Duration now = impl_->elapsed();
  impl_->send_due(now);  // Makes room first.
  impl_->outbox.send(impl_->uplink, impl_->link, now, to, datagram);
  impl_->send_due(now);
}

void ImpairedSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  poll();
  impl_->inner.receive(max_attempts, sink);
}

std::size_t ImpairedSocket::max_datagram_size(const Address& to) const noexcept {
  return std::min(impl_->inner.max_datagram_size(to), impl_->outbox.max_datagram_size());
}

void ImpairedSocket::flush() noexcept {
  impl_->send_due(impl_->elapsed());
  impl_->inner.flush();
}

void ImpairedSocket::reject(const Address& from) noexcept {
  impl_->inner.reject(from);
}

TransportStats ImpairedSocket::transport_stats(const Address& to) const noexcept {
  return impl_->inner.transport_stats(to);
}

Result<void> ImpairedSocket::send_status(const Address& to) const noexcept {
  return impl_->inner.send_status(to);
}

std::size_t ImpairedSocket::max_bulk_size(const Address& to) const noexcept {
  return impl_->inner.max_bulk_size(to);
}

void ImpairedSocket::send_bulk(const Address& to, Bytes bulk) noexcept {
  if (bulk.size() <= max_datagram_size(to)) {
    send_to(to, bulk);
  } else {
    impl_->inner.send_bulk(to, bulk);
  }
}

}  // namespace rollback
