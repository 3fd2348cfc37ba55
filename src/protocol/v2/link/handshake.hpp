#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <rollback/config.hpp>
#include <rollback/event.hpp>

#include "codec/v2/messages.hpp"
#include "src/protocol/v2/link/outbox.hpp"

namespace rollback::detail {

// What a machine with this configuration announces.
codec::Settings settings_of(const Config& config, std::size_t players) noexcept;

// The first difference, in the protocol's order.
std::optional<Mismatch> compare_settings(const codec::Settings& local,
                                         const codec::Settings& remote) noexcept;

// How far someone else got with a link's handshake.
struct BegunHandshake {
  std::uint32_t own_id = 0;
  std::uint32_t token = 0;
  std::uint32_t peer_id = 0;  // 0 unless it is complete.
  Duration first_request_at{};
  Duration last_request_at{};
  bool retried_early = false;
};

// Asks until a reply echoes one of our random tokens. Only such a reply is acted on, so someone
// who cannot see the traffic can neither bind the link nor end it.
class Handshake {
public:
  explicit Handshake(const codec::Settings& settings) noexcept : settings_(settings) {}

  [[nodiscard]] const codec::Settings& settings() const noexcept { return settings_; }

  // The time since the first request.
  [[nodiscard]] Duration age(Duration now) const noexcept {
    return requests_ == 0 ? Duration() : now - first_request_at_;
  }

  static constexpr Duration retry_period = std::chrono::milliseconds(100);

  void take_over(const BegunHandshake& begun) noexcept;
  void fix_token(std::uint32_t token) noexcept { fixed_token_ = token; }
  void retry_if_due(Outbox& outbox) noexcept;

  // The peer has just asked us, so it is there now, even if it missed our last request.
  void retry_early(Outbox& outbox) noexcept;

  [[nodiscard]] bool issued(std::uint32_t token) const noexcept;

private:
  void request_after(Duration gap, Outbox& outbox) noexcept;

  codec::Settings settings_;
  std::array<std::uint32_t, 64> tokens_{};  // The newest ones: several seconds' worth.
  std::optional<std::uint32_t> fixed_token_;
  std::size_t requests_ = 0;
  Duration first_request_at_{};
  Duration last_request_at_{};
  bool retried_early_ = false;
};

}  // namespace rollback::detail
