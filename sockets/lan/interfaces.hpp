#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace rollback::detail::lan {

// Any more are left out.
template <class Item>
class ShortList {
public:
  void add(const Item& item) noexcept {
    if (size_ < items_.size() && !has(item)) {
      items_[size_++] = item;
    }
  }
  [[nodiscard]] bool has(const Item& item) const noexcept {
    return std::ranges::count(items(), item) > 0;
  }
  [[nodiscard]] std::span<const Item> items() const noexcept { return {items_.data(), size_}; }

private:
  std::array<Item, 64> items_{};
  std::size_t size_ = 0;
};

// An IPv4 address of this machine, on a network that has a broadcast address.
struct Subnet {
  friend bool operator==(const Subnet&, const Subnet&) = default;

  std::uint32_t own = 0;  // 10.0.0.1 is 0x0A000001.
  std::uint32_t mask = 0;
};

// The machine's networks that are up.
struct Interfaces {
  ShortList<Subnet> subnets;
  ShortList<std::uint32_t> ipv6_links;  // The interfaces that have a link-local address.
};

// None if the system fails to tell. The system allocates for it.
std::optional<Interfaces> find_interfaces() noexcept;

}  // namespace rollback::detail::lan
