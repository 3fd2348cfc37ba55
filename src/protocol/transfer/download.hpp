#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <rollback/stats.hpp>

#include "src/protocol/transfer/cell_set.hpp"
#include "src/protocol/transfer/compression.hpp"
#include "src/protocol/transfer/fetch_rate.hpp"
#include "src/protocol/transfer/shelf.hpp"

namespace rollback::detail {

// Makes the bytes on a shelf those of one machine's state. It walks down that state's tree, and
// fetches only the blocks whose hashes differ from the shelf's.
class Download {
public:
  Download(Arena& arena, Shelf& shelf, const Zstd* zstd, Duration frame_time) noexcept;

  // For a state that fits the shelf. What an earlier download has brought is not fetched again.
  void begin(const Label& label, const FetchRate::Path& path, Duration now) noexcept;

  // Once a poll.
  std::optional<codec::native::Fetch> next_fetch(Duration now) noexcept;

  // A Piece that answers an earlier download is ignored.
  std::optional<RejectReason> take(const codec::native::Piece& piece, Duration now) noexcept;

  [[nodiscard]] bool complete() const noexcept { return missing_.size() == 0; }
  [[nodiscard]] std::size_t cells_missing() const noexcept { return missing_.size(); }

  // The bytes of the state that are known to be right.
  [[nodiscard]] std::size_t done() const noexcept { return done_; }
  [[nodiscard]] Duration progressed_at() const noexcept { return progressed_at_; }

private:
  struct Request {
    codec::native::Fetch fetch{};
    FetchRate::Stamp stamp{};
    std::size_t cells = 0;
    std::size_t cells_left = 0;  // 0 once it is answered or given up.
    std::size_t bytes = 0;       // That the answer is expected to take.
    bool answered = false;
  };

  void want(std::size_t first, std::size_t end) noexcept;
  void take_cell(std::size_t cell, Bytes bytes) noexcept;
  void compare_hashes(std::size_t cell, Bytes theirs) noexcept;
  void note_piece(const codec::native::Piece& piece, Duration now) noexcept;

  // Returns the bytes that are still on their way.
  std::size_t give_up_overdue(Duration now) noexcept;
  void finish(Request& request, Duration now) noexcept;
  std::size_t pick_cells(codec::native::Fetch& fetch, std::size_t most) noexcept;

  Shelf& shelf_;
  Duration frame_time_;
  ZstdStep expand_;
  std::span<std::byte> expanded_;
  CellSet missing_;
  CellSet unasked_;  // Those of them that no Fetch is out for.
  std::span<Request> requests_;

  Label label_;
  FetchRate rate_;
  double cell_cost_ = 0;  // Bytes on the wire.
  std::uint32_t first_serial_ = 0;
  std::uint32_t next_serial_ = 0;
  std::size_t done_ = 0;
  Duration ask_at_{};
  Duration progressed_at_{};
};

}  // namespace rollback::detail
