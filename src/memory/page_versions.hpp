#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/memory/arming_policy.hpp"
#include "src/memory/mapping.hpp"
#include "src/memory/write_watch.hpp"

namespace rollback::detail {

// Keeps each page as a chain of versions, from the newest back. A save adds a version of each page
// that changed, and the one behind it is the record that undoes that. A page with none is zeros.
class PageVersions final : public PageHistory {
public:
  PageVersions(std::span<std::byte> region, WriteWatch& watch, std::size_t states,
               std::size_t spare_bytes) noexcept;

  [[nodiscard]] bool out_of_memory() const noexcept;

  void save(Frame frame) noexcept override;
  void load(Frame frame) noexcept override;
  void drop_before(Frame frame) noexcept override;
  void renumber_newest(Frame frame) noexcept override { state(count_ - 1).frame = frame; }
  Checksum sum(Frame frame) noexcept override;
  std::span<std::byte> copy(Frame frame) noexcept override;

private:
  using Index = std::uint32_t;  // Of a version. Number 0 is never written, and stands for zeros.

  struct Version {
    std::uint64_t save;  // The number of the save that made it.
    std::uint32_t page;
    Index older;
    Index next;  // Of the same save, or in the free list.
  };

  struct Page {
    Index newest = 0;
    std::uint32_t changed_in = 0;  // The low bits of a save's number.
  };

  // Of the version of a page that was last hashed.
  struct Term {
    std::uint64_t save = ~std::uint64_t{0};
    Checksum value{};
  };

  struct State {
    Frame frame = no_frame;
    std::uint64_t save = 0;
    Index first_version = 0;  // None once it is the oldest state.
  };

  [[nodiscard]] State& state(std::size_t age) const noexcept {
    return states_[(oldest_ + age) % states_.size()];
  }
  [[nodiscard]] Version& version(Index index) const noexcept {
    return reinterpret_cast<Version*>(versions_.bytes().data())[index];
  }
  [[nodiscard]] std::span<std::byte> bytes_of(Index index, std::size_t page) const noexcept {
    return contents_.bytes().subspan(index * page_size, page_of(region_, page).size());
  }

  // One such save is no reason to copy blindly: that takes memory for a whole window of states.
  [[nodiscard]] bool mostly_changing() const noexcept { return full_saves_ >= 4; }

  [[nodiscard]] std::uint64_t save_of(Frame frame) const noexcept;
  [[nodiscard]] Index version_in(std::uint64_t save, std::size_t page) const noexcept;
  void add_version(std::size_t page, State& state) noexcept;
  void free(Index index) noexcept;
  void drop_undo_records(State& state) noexcept;

  Arena arena_;
  std::span<std::byte> region_;
  WriteWatch& watch_;
  ArmingPolicy policy_;
  PageSet written_;
  std::span<Page> pages_;
  std::span<Term> terms_;
  std::span<std::uint64_t> copied_saves_;  // By page: which version `copy_` has.
  std::span<State> states_;                // A ring.
  std::size_t oldest_ = 0;
  std::size_t count_ = 0;
  std::uint64_t saves_ = 0;
  std::uint64_t full_saves_ = 0;  // The latest in a row in which nearly every page changed.

  // There is room for every page to change in every state. The free list hands out what was used
  // last, so the rest is never touched and takes no memory.
  Mapping versions_;
  Mapping contents_;
  Index first_free_ = 0;
  Index first_unused_ = 1;

  std::size_t spare_bytes_;
  Mapping copy_;
  Checksum hash_of_zeros_;
};

}  // namespace rollback::detail
