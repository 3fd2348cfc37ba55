#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <rollback/config.hpp>
#include <rollback/game.hpp>

#include "src/basics/region.hpp"

namespace rollback::detail {

// Where a game with Config::memory has its region in a state. What Game::save wrote comes after it.
struct StateLayout {
  // `loaded` is for a session that loads its own states through Game::load, and sends none.
  static StateLayout of(const Config& config, bool loaded = false) noexcept;

  // Zeros follow a region up to a multiple of this, so that Game::save gets an aligned buffer.
  static constexpr std::size_t alignment = 16;

  [[nodiscard]] std::size_t prefix_size() const noexcept {
    return region == nullptr ? 0 : (whole ? region->bytes().size() + padding() : sizeof(Checksum));
  }

  [[nodiscard]] std::size_t padding() const noexcept {
    return (alignment - (region->bytes().size() % alignment)) % alignment;
  }

  // Writes the region as it is now, and the zeros.
  void copy_region_to(std::span<std::byte> state) const noexcept;

  [[nodiscard]] bool holds_pointers() const noexcept {
    return region != nullptr && !region->portable();
  }

  // The same settings, with room for the prefix. Nothing if there is no region.
  [[nodiscard]] std::optional<Config> widen(const Config& config) const;

  Region* region = nullptr;
  bool travels = true;  // States hold the region, and can be sent and recorded.
  bool whole = true;    // States hold the region. Otherwise they hold only its hash.
};

// A game and its region as one game. So whatever works on whole states needs no more than this.
class TrackedGame final : public Game {
public:
  explicit TrackedGame(const StateLayout& layout) noexcept : layout_(layout) {}

  [[nodiscard]] const StateLayout& layout() const noexcept { return layout_; }

  // For one call of the session's. `rest` may be this itself.
  TrackedGame& around(Game& rest) noexcept {
    rest_ = &rest == this ? rest_ : &rest;
    return *this;
  }
  [[nodiscard]] Game& rest() const noexcept { return *rest_; }

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes state) override;
  void advance(const Step& step) override;
  [[nodiscard]] Checksum checksum(Bytes state) const override;
  [[nodiscard]] bool is_valid(Bytes state) const override;
  void describe(Bytes state, StateDescription& description) const override;
  [[nodiscard]] std::string_view take_save_or_load_failure() override {
    return rest_->take_save_or_load_failure();
  }

  // From the region's sum, and what Game::save wrote.
  [[nodiscard]] Checksum checksum(const Checksum& sum, Bytes rest) const;

  // From now on, it looks for writes that the game has not marked. `copy` has the region's size.
  void audit_marks(std::span<std::byte> copy) noexcept { audited_ = copy; }

  struct UnmarkedWrite {
    Frame frame;
    std::size_t offset;
  };
  [[nodiscard]] const std::optional<UnmarkedWrite>& unmarked_write() const noexcept {
    return unmarked_write_;
  }

private:
  [[nodiscard]] Bytes rest_of(Bytes state) const noexcept;
  [[nodiscard]] Bytes region_of(Bytes state) const noexcept;
  void audit(Frame frame) noexcept;

  StateLayout layout_;
  Game* rest_ = nullptr;
  std::span<std::byte> audited_;  // The region as of the last frame.
  bool audit_begun_ = false;
  std::optional<UnmarkedWrite> unmarked_write_;
};

}  // namespace rollback::detail
