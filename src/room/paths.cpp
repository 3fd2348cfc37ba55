#include "src/room/paths.hpp"

#include <algorithm>

#include "src/room/admission.hpp"
#include "src/room/host_card.hpp"

namespace rollback::detail {
namespace {

constexpr Duration path_check_period = std::chrono::milliseconds(200);
// Three checks in a row may be lost, and a match still notices only a hitch when the path fails.
constexpr Duration path_check_validity = std::chrono::milliseconds(900);
// The relay closes a room in which nothing is forwarded.
constexpr Duration relay_use_period = std::chrono::seconds(10);

bool is_for_admission(std::byte type) noexcept {
  return type == knock_type || type == verdict_type || type == inquiry_type || type == card_type;
}

}  // namespace

Result<void> Paths::add_direct(const Address& member, NonBlockingSocket& socket) noexcept {
  if (route_count_ > 0 && direct_ != &socket) {
    return Error(ErrorCode::invalid_argument, "all direct paths of a room must use one socket");
  }
  direct_ = &socket;
  check_due_ = now_ = clock_->now();
  if (index_of(member) == route_count_) {
    routes_[route_count_++] = {member, now_, now_};
  }
  return {};
}

void Paths::remove_direct(const Address& member) noexcept {
  if (const std::size_t index = index_of(member); index < route_count_) {
    routes_[index] = routes_[--route_count_];
  }
}

std::size_t Paths::index_of(const Address& member) const noexcept {
  const std::span<const Route> routes(routes_.data(), route_count_);
  return static_cast<std::size_t>(std::ranges::find(routes, member, &Route::member) -
                                  routes.begin());
}

bool Paths::is_direct(const Address& member) const noexcept {
  const std::size_t index = index_of(member);
  return index < route_count_ && now_ < routes_[index].working_until;
}

const NonBlockingSocket& Paths::path_of(const Address& member) const noexcept {
  return is_direct(member) ? *direct_ : *relay_;
}

std::optional<Address> Paths::direct_address(const Address& relayed) const noexcept {
  for (const Route& route : std::span(routes_).first(route_count_)) {
    if (now_ < route.working_until && envelope_->network_address(route.member.id()) == relayed) {
      return route.member;
    }
  }
  return std::nullopt;
}

void Paths::send_to(const Address& to, Bytes datagram) noexcept {
  if (const std::optional<Address> member = direct_address(to)) {
    direct_->send_to(*member, datagram);
  } else {
    relay_->send_to(to, datagram);
  }
}

void Paths::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  sink_ = &sink;
  delivered_ = 0;
  if (route_count_ > 0) {
    now_ = clock_->now();
    reading_direct_ = true;
    // A flood on one path leaves the other some of the budget.
    direct_->receive(max_attempts - (max_attempts / 4), *this);
    reading_direct_ = false;
    send_checks();
  }
  relay_->receive(max_attempts - std::min(delivered_, max_attempts), *this);
}

void Paths::deliver(const Address& from, Bytes datagram) noexcept {
  ++delivered_;
  if (reading_direct_) {
    deliver_direct(from, datagram);
  } else if (!datagram.empty() && is_for_admission(datagram[0])) {
    admission_->deliver(from, datagram);
  } else if (datagram.empty() || datagram[0] != path_check_type) {
    sink_->deliver(from, datagram);
  }
}

void Paths::deliver_direct(const Address& member, Bytes datagram) noexcept {
  const std::size_t index = index_of(member);
  if (index == route_count_) {
    return;
  }
  if (datagram.size() == 2 && datagram[0] == path_check_type) {
    Route& route = routes_[index];
    check_due_ = now_ < route.hearing_until ? check_due_ : now_;
    route.hearing_until = now_ + path_check_validity;
    route.working_until = datagram[1] == std::byte{1} ? route.hearing_until : now_;
  } else if (const std::optional<Address> relayed = envelope_->network_address(member.id())) {
    sink_->deliver(*relayed, datagram);
  }
}

void Paths::send_checks() noexcept {
  if (now_ < check_due_) {
    return;
  }
  check_due_ = now_ + path_check_period;
  for (const Route& route : std::span(routes_).first(route_count_)) {
    const std::array check{path_check_type,
                           now_ < route.hearing_until ? std::byte{1} : std::byte{0}};
    direct_->send_to(route.member, check);
  }
  direct_->flush();
  const std::optional<Address> relayed = envelope_->network_address(routes_[0].member.id());
  if (relayed && now_ - relay_used_at_ >= relay_use_period) {
    relay_used_at_ = now_;
    relay_->send_to(*relayed, std::array{path_check_type, std::byte{0}});
  }
}

std::size_t Paths::max_datagram_size(const Address& to) const noexcept {
  const std::optional<Address> member = direct_address(to);
  const std::size_t relayed = relay_->max_datagram_size(to);
  return member ? std::min(relayed, direct_->max_datagram_size(*member)) : relayed;
}

void Paths::flush() noexcept {
  if (route_count_ > 0) {
    direct_->flush();
  }
  relay_->flush();
}

}  // namespace rollback::detail
