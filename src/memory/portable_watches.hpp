#pragma once

#include "src/memory/write_watch.hpp"

namespace rollback::detail {

class ComparingWatch final : public WriteWatch {
public:
  void collect(PageSet& written, bool /*arm*/) noexcept override { written.fill(); }
  [[nodiscard]] std::size_t fault_cost() const noexcept override { return 0; }
};

class MarkWatch final : public WriteWatch {
public:
  MarkWatch(Arena& arena, std::size_t pages) noexcept : marked_(arena, pages) {}

  void collect(PageSet& written, bool arm) noexcept override {
    for (std::size_t word = 0; word < written.words().size(); ++word) {
      written.words()[word] |= marked_.words()[word];
    }
    if (arm) {
      marked_.clear();
    }
  }

  void expect(std::size_t begin, std::size_t end) noexcept override {
    marked_.insert_bytes(begin, end);
  }

  [[nodiscard]] std::size_t fault_cost() const noexcept override { return 0; }

private:
  PageSet marked_;
};

}  // namespace rollback::detail
