#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include <rollback/evidence.hpp>

namespace rollback::evidence {

// The first finding of each kind about each player, in the order in which they were made.
class Findings {
public:
  void add(FindingKind kind, std::size_t player, Frame frame,
           std::optional<std::size_t> slot = std::nullopt) noexcept;
  [[nodiscard]] bool has(FindingKind kind, std::size_t player) const noexcept;
  [[nodiscard]] std::span<const Finding> all() const noexcept {
    return std::span(findings_).first(count_);
  }

private:
  static constexpr std::size_t kinds = static_cast<std::size_t>(FindingKind::repaired) + 1;

  std::array<Finding, kinds * limits::max_players> findings_{};
  std::size_t count_ = 0;
};

}  // namespace rollback::evidence
