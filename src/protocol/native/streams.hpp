#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/protocol/native/layout.hpp"
#include "src/timeline/input_history.hpp"

namespace rollback::detail::native {

// Every machine's inputs as a stream of rows, one a frame. The rows are in the InputHistory, so any
// machine can send any stream. A row may also carry a Note.
class Streams {
public:
  static constexpr Frame never = InputHistory::never;

  // The most frames by which a machine's newest row is past the rows that it has of everyone.
  static constexpr Frame longest_lead = limits::max_prediction + 1 + limits::max_input_delay;

  struct Noted {
    std::size_t author;
    Frame frame;
    wire::Note note;
  };

  Streams(Arena& arena, const Layout& layout, InputHistory& inputs) noexcept;

  // The most bytes that pack() gives for one row.
  [[nodiscard]] std::size_t largest_row() const noexcept { return largest_row_; }

  // The first row of a machine's present life that we know of, and the newest that we have.
  [[nodiscard]] Frame first(std::size_t machine) const noexcept { return streams_[machine].first; }
  [[nodiscard]] Frame newest(std::size_t machine) const noexcept { return newest_[machine]; }

  [[nodiscard]] Frame lowest_newest(SlotSet machines) const noexcept {
    Frame lowest = never;
    for (const std::size_t machine : machines) {
      lowest = std::min(lowest, newest_[machine]);
    }
    return lowest;
  }

  // Our own rows through `frame` are fixed.
  void publish(Frame frame) noexcept;

  // Whether the rows after `held` are all still there.
  [[nodiscard]] bool reaches_back_to(std::size_t machine, Frame held) const noexcept;

  // As many rows from `first` on as fit `room`; with `forced`, one in any case. They live until the
  // next call.
  wire::Rows pack(std::size_t machine, Frame first, std::size_t room, bool forced) noexcept;

  // `changes_end` is for take(), which then need not read changes that are all in older rows.
  [[nodiscard]] std::optional<RejectReason> check(std::size_t machine, const wire::Rows& rows,
                                                  std::size_t& changes_end) const noexcept;

  // Adds those of the checked rows that follow the newest. Returns whether there were any.
  bool take(std::size_t machine, const wire::Rows& rows, std::size_t changes_end) noexcept;

  // The stream ends with its newest row, or begins again at `first`.
  void close(std::size_t machine) noexcept;
  void reopen(std::size_t machine, Frame first) noexcept;

  // For a session that begins with a state, with each slot's input in the frame before, if any.
  void start_at(Frame first, std::span<const Input> earlier) noexcept;

  // Puts a note on our next row, or on the next whose successor is a multiple of `alignment`.
  // Returns its frame, unless another note is too near.
  std::optional<Frame> announce(const wire::Note& note, Frame alignment = 1) noexcept;
  [[nodiscard]] Frame next_row(Frame alignment = 1) const noexcept {
    return ((((newest_[layout_.self] + 1) / alignment) + 1) * alignment) - 1;
  }

  // Notes take effect in the order of their frames, and then of their authors.
  [[nodiscard]] Frame next_note() const noexcept { return next_note_; }
  Noted pop_note() noexcept;

private:
  // A stream has at most one note in each block of frames.
  static constexpr Frame block = 16;

  struct Entry {
    Frame frame = no_frame;
    wire::Note note{};
    bool pending = false;
  };

  struct Stream {
    SlotSet slots;
    std::size_t row_size = 0;
    Frame most_rows = 0;  // In one message.
    Frame first = 0;
    Frame newest_note = no_frame;
    std::uint64_t repeats = 0;  // Of our own rows. Bit k: the one k before the newest repeats.
    std::array<Entry, 16> notes{};
  };

  static std::size_t place_of(Frame frame) noexcept {
    return static_cast<std::size_t>(frame / block) % 16;
  }
  [[nodiscard]] bool has_room_for_note(std::size_t machine, Frame frame) const noexcept;
  [[nodiscard]] const Entry* first_note(std::size_t machine, Frame first,
                                        Frame last) const noexcept;
  void add_note(std::size_t machine, Frame frame, const wire::Note& note) noexcept;

  const Layout& layout_;
  InputHistory& inputs_;
  Frame next_note_ = never;
  ByMachine<Frame> newest_{};
  std::size_t largest_row_ = 0;
  std::span<Stream> streams_;
  std::byte* row_ = nullptr;
  std::byte* changes_ = nullptr;
};

}  // namespace rollback::detail::native
