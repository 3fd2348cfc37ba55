#include "src/diagnosis/pointer_finder.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "src/basics/small_bytes.hpp"

namespace rollback::detail {
namespace {

constexpr std::uint64_t reach = 4ULL << 20U;
constexpr std::uint64_t lowest_landmark = 1ULL << 32U;  // Below it, any counter would match.
constexpr int frames_to_convict = 8;

std::uint64_t address_of(const void* pointer) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// Near a multiple of 4 GiB, two ordinary 32-bit numbers side by side would match.
bool is_distinctive(std::uint64_t landmark) noexcept {
  return landmark >= lowest_landmark && (landmark + (2 * reach)) % lowest_landmark >= 4 * reach;
}

}  // namespace

std::optional<std::size_t> PointerFinder::find(Bytes state, const Game& game,
                                               const StateComparer& comparer) noexcept {
  // The first word of a Game points to its virtual table, and so into the game's own program.
  const std::array landmarks{
      address_of(&game), address_of(this), address_of(&state),
      std::uint64_t{load_word<std::uintptr_t>(reinterpret_cast<const std::byte*>(&game))}};
  const auto is_address = [&](std::size_t offset) {
    const auto word = load_word<std::uint64_t>(state.data() + offset);
    return word >= lowest_landmark && std::ranges::any_of(landmarks, [&](std::uint64_t landmark) {
             return is_distinctive(landmark) && word - (landmark - reach) < 2 * reach;
           });
  };

  if (suspect_.frames > 0 && suspect_.offset + 8 <= state.size() && is_address(suspect_.offset)) {
    return ++suspect_.frames >= frames_to_convict ? std::optional(suspect_.offset) : std::nullopt;
  }
  suspect_ = {};
  for (std::size_t offset = std::exchange(search_from_, 0); offset + 8 <= state.size();
       offset += 4) {
    if (is_address(offset) && !comparer.ignores(offset)) {
      suspect_ = {.offset = offset, .frames = 1};
      break;
    }
  }
  return std::nullopt;
}

}  // namespace rollback::detail
