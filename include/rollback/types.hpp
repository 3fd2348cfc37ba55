#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace rollback {

/// A frame number, counted from 0. The inputs of frame `f` turn state `f` into state `f + 1`.
using Frame = std::int32_t;

/// The frame number that means "none yet".
inline constexpr Frame no_frame = -1;

/// A read-only view of bytes that someone else owns.
using Bytes = std::span<const std::byte>;

/// A length of time, or a reading of a Clock.
using Duration = std::chrono::nanoseconds;

/// A 128-bit hash of a game state.
struct Checksum {
  std::uint64_t low = 0;   ///< Bits 0 to 63.
  std::uint64_t high = 0;  ///< Bits 64 to 127.

  /// Compares all 128 bits.
  friend bool operator==(const Checksum&, const Checksum&) = default;
};

/// The checksum that sessions use unless the game has its own: XXH3-128.
[[nodiscard]] Checksum checksum_of(Bytes state) noexcept;

/// 32 hex digits, most significant first.
[[nodiscard]] std::string to_string(const Checksum& checksum);

/// What a session accepts. Anything above is refused with an error.
namespace limits {
inline constexpr int max_players = 16;                       ///< Slots in a match.
inline constexpr std::size_t max_input_size = 256;           ///< Bytes a player a frame.
inline constexpr std::size_t max_state_size = 64ULL << 20U;  ///< Bytes in one saved state.
inline constexpr int max_prediction = 32;                    ///< Frames that run on a guess.
inline constexpr int max_input_delay = 30;                   ///< Frames.
inline constexpr int max_run_ahead = 8;                      ///< Frames.
inline constexpr int max_save_interval = 32;                 ///< Frames.
inline constexpr int max_fps = 1000;                         ///< Frames a second.
inline constexpr std::size_t max_content_id_size = 256;      ///< Bytes.
inline constexpr int max_observers = 8;                      ///< FrameObservers on one session.
inline constexpr int max_spectators = 32;                    ///< Spectators of one host.
inline constexpr int max_hosts = 4;                          ///< Hosts of one spectator.
inline constexpr Frame max_starting_frame = 2'000'000'000;   ///< For Config::starting_frame.
inline constexpr std::size_t max_memory_size = 1 << 30;      ///< Bytes in a TrackedMemory.
}  // namespace limits

}  // namespace rollback
