#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "codec/native/transfer_messages.hpp"
#include "src/basics/arena.hpp"
#include "src/protocol/transfer/image.hpp"

namespace rollback::detail {

using codec::native::Label;

// Room for one state, with its tree of hashes. The state is lent from here, or arrives here.
class Shelf {
public:
  Shelf(Arena& arena, std::size_t capacity) noexcept;

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  // Nothing unless it holds a whole state.
  [[nodiscard]] const std::optional<Label>& label() const noexcept { return label_; }
  [[nodiscard]] Bytes state() const noexcept { return memory_.last(capacity_).first(size()); }

  // Whether it has never held any bytes.
  [[nodiscard]] bool blank() const noexcept { return blank_; }

  // Copies a state that fits.
  void put(Frame frame, Bytes state, const Checksum& checksum) noexcept;

  // Copies as much as fits of a state that may resemble the one to come.
  void seed(Bytes state) noexcept;

  // A transfer opens it for a state that fits, writes the cells that differ, and seals it.
  void open(std::size_t size) noexcept;
  void write(std::size_t cell, Bytes bytes) noexcept;
  void seal(const Label& label) noexcept;

  // Goes on with the tree for a fraction of a millisecond. Returns whether it is complete.
  bool hash_some() noexcept;
  [[nodiscard]] bool hashed() const noexcept { return hashed_ == image_.leaves; }

  [[nodiscard]] const Image& image() const noexcept { return image_; }

  // The cells of the tree are right only if it is hashed.
  [[nodiscard]] Bytes cells(std::size_t first, std::size_t count) const noexcept {
    return from(first).first(image_.size_of(first, count));
  }

private:
  [[nodiscard]] std::size_t size() const noexcept { return image_.state_size; }
  [[nodiscard]] std::span<std::byte> from(std::size_t cell) const noexcept {
    return memory_.last(image_.tree_size() + capacity_).subspan(cell * Image::cell_size);
  }
  void start_over(std::size_t size) noexcept;

  std::size_t capacity_;
  std::span<std::byte> memory_;  // The tree ends where the state begins, whatever its size.
  Image image_{0};
  std::optional<Label> label_;
  std::size_t hashed_ = 0;  // Blocks.
  bool written_ = false;    // Since they were hashed.
  bool blank_ = true;
};

}  // namespace rollback::detail
