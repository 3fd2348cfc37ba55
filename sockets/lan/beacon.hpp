#pragma once

// The beacon's wire format; docs/lan-protocol.md describes it.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <rollback/result.hpp>
#include <rollback/types.hpp>

namespace rollback::detail::lan {

inline constexpr std::size_t max_text_size = 64;
inline constexpr std::size_t max_invite_size = 255;
inline constexpr std::size_t max_beacon_size = 1200;
inline constexpr Duration beacon_interval = std::chrono::milliseconds(500);

using AnnouncerKey = std::array<std::byte, 32>;
using BeaconBuffer = std::array<std::byte, max_beacon_size>;

struct Beacon {
  friend bool operator==(const Beacon&, const Beacon&) = default;

  AnnouncerKey key{};
  std::uint64_t revision = 0;  // Rises whenever anything else changes.
  bool withdrawn = false;
  std::uint16_t port = 0;
  std::uint8_t players = 0;
  std::uint8_t max_players = 0;
  std::string_view game{};
  std::string_view version{};
  std::string_view name{};
  std::string_view invite{};
};

// Checks all but the signature. The texts point into `bytes`.
std::optional<Beacon> read_beacon(Bytes bytes) noexcept;

// `bytes` have passed read_beacon.
[[nodiscard]] bool has_true_signature(Bytes bytes) noexcept;

// A key that lasts for one announcer, so that nobody else can change or withdraw its room.
class BeaconWriter {
public:
  explicit BeaconWriter(const std::array<std::byte, 32>& seed) noexcept;
  BeaconWriter(const BeaconWriter&) = delete;
  BeaconWriter& operator=(const BeaconWriter&) = delete;
  ~BeaconWriter();

  // It puts its own key in. The texts are within their limits, and not in `buffer`.
  Bytes write(const Beacon& beacon, BeaconBuffer& buffer) const noexcept;

private:
  AnnouncerKey key_{};
  std::array<std::byte, 64> secret_{};
};

}  // namespace rollback::detail::lan
