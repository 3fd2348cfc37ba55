#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "src/memory/page_set.hpp"

namespace rollback::detail {

// One means of finding the pages of a mapping that have been written.
class WriteWatch : public Allocated {
public:
  virtual ~WriteWatch() = default;

  // Adds every page that may have been written since it was last armed, and then arms it if asked.
  virtual void collect(PageSet& written, bool arm) noexcept = 0;

  // For bytes of the mapping that are about to be written.
  virtual void expect(std::size_t /*begin*/, std::size_t /*end*/) noexcept {}

  // What the first write to a page costs once it is armed, in comparisons of a page.
  [[nodiscard]] virtual std::size_t fault_cost() const noexcept = 0;
};

// These give null if the system lacks that means. `mapping` outlives the result.
std::unique_ptr<WriteWatch> watch_with_userfaultfd(std::span<std::byte> mapping) noexcept;
std::unique_ptr<WriteWatch> watch_with_mprotect(std::span<std::byte> mapping) noexcept;
std::unique_ptr<WriteWatch> watch_with_windows(std::span<std::byte> mapping) noexcept;

}  // namespace rollback::detail
