#pragma once

#include <cstdint>
#include <optional>

#include "sockets/channel/fragments.hpp"
#include "src/basics/round_trip.hpp"

namespace rollback::detail {

// Probes one peer, to learn its id, notice when it restarts, and measure the round trip.
class Contact {
public:
  Contact(std::uint32_t own_id, Duration now) noexcept;

  // Returns whether the peer has turned out to be a new one: the first, or a restart.
  [[nodiscard]] bool take(const wire::Probe& probe, Duration now) noexcept;

  // What is due, if anything. It lacks our match number and capacities.
  std::optional<wire::Probe> next_reply() noexcept;
  std::optional<wire::Probe> next_request(Duration now) noexcept;

  [[nodiscard]] bool connected() const noexcept { return ids_.receiver != 0; }
  [[nodiscard]] bool has_all_deliveries() const noexcept { return has_all_deliveries_; }
  [[nodiscard]] const wire::Ids& outgoing_ids() const noexcept { return ids_; }
  [[nodiscard]] bool is_peer(std::uint32_t id) const noexcept {
    return connected() && id == ids_.receiver;
  }
  [[nodiscard]] bool accepts(const wire::Ids& ids) const noexcept {
    return is_peer(ids.sender) && ids.receiver == ids_.sender;
  }
  [[nodiscard]] const RoundTrip& round_trip() const noexcept { return round_trip_; }

private:
  wire::Ids ids_;
  RoundTrip round_trip_;
  std::optional<wire::Probe> reply_;
  bool has_all_deliveries_ = false;  // As the reply that set the peer's id said.

  // An unknown id may be a straggler from an older socket, until it answers a request made since.
  std::uint32_t newcomer_ = 0;
  std::uint64_t newcomer_seen_after_ = 0;

  std::uint64_t requests_ = 0;
  int eager_requests_left_;
  Duration request_due_;
};

}  // namespace rollback::detail
