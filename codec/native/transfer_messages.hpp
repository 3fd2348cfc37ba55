#pragma once

// The messages that move a state. docs/native-states.md describes them.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "codec/native/field_kinds.hpp"
#include "codec/v2/records.hpp"

namespace rollback::codec::native {

// Names the state before `frame`.
struct Label {
  Frame frame = 0;
  std::uint32_t size = 0;
  Checksum checksum{};

  // Two machines' states may differ in what the game's checksum leaves out, and so in size.
  [[nodiscard]] bool names_same_state(const Label& other) const noexcept {
    return frame == other.frame && checksum == other.checksum;
  }

  static bool fields(auto& self, auto& visit) {
    return visit("frame", self.frame, real_frame) && visit("size", self.size) &&
           visit("checksum", self.checksum);
  }
  friend bool operator==(const Label&, const Label&) = default;
};

// Consecutive cells of a state's image.
struct Run {
  std::uint32_t first = 0;
  std::uint16_t count = 0;

  static bool fields(auto& self, auto& visit) {
    return visit("first", self.first) && visit("count", self.count);
  }
};

// Asks for cells. Its receiver remembers nothing of it once it has answered.
struct Fetch {
  std::uint32_t serial = 0;
  Frame frame = 0;
  std::uint32_t tag = 0;     // The low bits of the state's checksum.
  std::uint16_t budget = 0;  // The answer ends with the Piece that reaches this many bytes.
  bool takes_zstd = false;
  ShortList<Run> runs{};

  [[nodiscard]] bool is_for(const Label& label) const noexcept {
    return frame == label.frame && tag == static_cast<std::uint32_t>(label.checksum.low);
  }

  static constexpr std::string_view name = "Fetch";
  static bool fields(auto& self, auto& visit) {
    return visit("serial", self.serial) && visit("frame", self.frame, real_frame) &&
           visit("tag", self.tag) && visit("budget", self.budget) &&
           visit("takes_zstd", self.takes_zstd) && visit("runs", self.runs);
  }
};

// Part of the answer to the Fetch with `serial`. It needs no other Piece.
struct Piece {
  static constexpr std::size_t overhead = 15;
  static constexpr std::uint8_t most_cells = 64;

  std::uint32_t serial = 0;
  std::uint32_t first = 0;
  std::uint8_t count = 0;
  bool zstd = false;
  Bytes cells{};

  static constexpr std::string_view name = "Piece";
  static bool fields(auto& self, auto& visit) {
    return visit("serial", self.serial) && visit("first", self.first) &&
           visit("count", self.count) && visit("zstd", self.zstd) &&
           visit("cells", self.cells, ToTheEnd{});
  }
};

}  // namespace rollback::codec::native
