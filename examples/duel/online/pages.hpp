#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <rollback/room.hpp>

namespace duel {

/// The members that are web pages. Each tells the others whether its tab is hidden: see
/// docs/web.md.
class Pages {
public:
  /// Other kinds of message are ignored.
  void note(const rollback::ChannelMessage& message) {
    if (message.channel != channel || message.bytes.size() != 2 || message.bytes[0] != mark) {
      return;
    }
    std::erase_if(pages_, [&](const Page& page) { return page.address == message.from; });
    pages_.push_back({message.from, message.bytes[1] == std::byte{1}});
  }

  void keep_only(std::span<const rollback::RoomMember> members) {
    std::erase_if(pages_, [&](const Page& page) {
      return std::ranges::count(members, page.address, &rollback::RoomMember::address) == 0;
    });
  }

  /// Nothing for a member that is no page.
  [[nodiscard]] std::optional<bool> is_hidden(const rollback::Address& member) const {
    const auto page = std::ranges::find(pages_, member, &Page::address);
    return page == pages_.end() ? std::nullopt : std::optional(page->hidden);
  }

private:
  static constexpr int channel = 3;
  static constexpr std::byte mark{0x70};

  struct Page {
    rollback::Address address;
    bool hidden = false;
  };

  std::vector<Page> pages_;
};

}  // namespace duel
