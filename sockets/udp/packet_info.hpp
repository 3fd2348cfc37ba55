#pragma once

#include <array>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>

#include "sockets/udp/endpoints.hpp"

#ifdef _WIN32
#include <mswsock.h>
#endif

namespace rollback::detail {

// Learns which local address a datagram came to, and chooses the one that a datagram leaves from
// (IP_PKTINFO, and IPV6_PKTINFO of RFC 3542). asio has no such calls.
class PacketInfo {
public:
  struct Message;

  // False if the system cannot do it.
  bool enable(Udp::socket& socket, Address::Kind family) noexcept {
    handle_ = socket.native_handle();
    // Linux and Windows take both options on a dual-stack socket, and macOS only the second.
    const bool has_ipv4 = turn_on(IPPROTO_IP, IP_PKTINFO);
#ifdef _WIN32
    GUID name = WSAID_WSARECVMSG;
    DWORD returned = 0;
    return (family == Address::Kind::ipv4 ? has_ipv4 : turn_on(IPPROTO_IPV6, IPV6_PKTINFO)) &&
           WSAIoctl(handle_, SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof(name),
                    &receive_message_, sizeof(receive_message_), &returned, nullptr, nullptr) == 0;
#else
    return family == Address::Kind::ipv4 ? has_ipv4 : turn_on(IPPROTO_IPV6, IPV6_RECVPKTINFO);
#endif
  }

  // Returns the size. `called` is none if the system does not tell.
  std::size_t receive(std::span<std::byte> buffer, Udp::endpoint& from, Address& called,
                      asio::error_code& error) const noexcept {
    Message message(buffer, from);
#ifdef _WIN32
    DWORD size = 0;
    const bool failed = receive_message_(handle_, &message.header, &size, nullptr, nullptr) != 0;
#else
    const ssize_t size = recvmsg(handle_, &message.header, 0);
    const bool failed = size < 0;
#endif
    if (failed) {
      error = last_error();
      return 0;
    }
    called = called_in(message);
    return static_cast<std::size_t>(size);
  }

  [[nodiscard]] asio::error_code send(Bytes datagram, Udp::endpoint to,
                                      const Address& from) const noexcept {
    Message message({const_cast<std::byte*>(datagram.data()), datagram.size()}, to);
    set_source(message, from);
#ifdef _WIN32
    DWORD size = 0;
    const bool failed = WSASendMsg(handle_, &message.header, 0, &size, nullptr, nullptr) != 0;
#else
    const bool failed = sendmsg(handle_, &message.header, 0) < 0;
#endif
    return failed ? last_error() : asio::error_code();
  }

  static Address called_in(Message& message) noexcept {
    Address called;
    for (Item* item = message.first_item(); item != nullptr; item = message.item_after(item)) {
      if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_PKTINFO) {
        const auto info = content_of<in_pktinfo>(item);
        called = Address::from_ipv4(std::bit_cast<std::array<std::uint8_t, 4>>(info.ipi_addr), 0);
      } else if (item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_PKTINFO) {
        const auto info = content_of<in6_pktinfo>(item);
        const auto ip = std::bit_cast<std::array<std::uint8_t, 16>>(info.ipi6_addr);
        // Any other answer may leave by another interface than the call came in by.
        const bool link_local = ip[0] == 0xFE && (ip[1] & 0xC0U) == 0x80;
        called = Address::from_ipv6(ip, 0, link_local ? info.ipi6_ifindex : 0);
      }
    }
    return called;
  }

  static void set_source(Message& message, const Address& from) noexcept {
    if (from.kind() == Address::Kind::ipv4) {
      in_pktinfo info{};
#ifdef _WIN32
      std::memcpy(&info.ipi_addr, from.ip().data(), sizeof(info.ipi_addr));
#else
      std::memcpy(&info.ipi_spec_dst, from.ip().data(), sizeof(info.ipi_spec_dst));
#endif
      message.set_item(IPPROTO_IP, IP_PKTINFO, info);
    } else {
      in6_pktinfo info{};
      std::memcpy(&info.ipi6_addr, from.ip().data(), sizeof(info.ipi6_addr));
      info.ipi6_ifindex = from.scope();
      message.set_item(IPPROTO_IPV6, IPV6_PKTINFO, info);
    }
  }

private:
  using Control = std::array<char, 128>;  // Room for an item of each family.

  // Winsock has the structures of POSIX under other names. A Message points into itself.
#ifdef _WIN32
  using Handle = SOCKET;
  using Item = WSACMSGHDR;

public:
  struct Message {
    Message(std::span<std::byte> bytes, Udp::endpoint& remote) noexcept
        : data{static_cast<ULONG>(bytes.size()), reinterpret_cast<char*>(bytes.data())} {
      header.name = remote.data();
      header.namelen = static_cast<INT>(remote.size());
      header.lpBuffers = &data;
      header.dwBufferCount = 1;
      header.Control = {static_cast<ULONG>(control.size()), control.data()};
    }
    Item* first_item() noexcept { return WSA_CMSG_FIRSTHDR(&header); }
    Item* item_after(Item* item) noexcept { return WSA_CMSG_NXTHDR(&header, item); }

    template <class Content>
    void set_item(int level, int type, const Content& content) noexcept {
      header.Control.len = static_cast<ULONG>(WSA_CMSG_SPACE(sizeof(content)));
      fill(first_item(), WSA_CMSG_LEN(sizeof(content)), level, type, content);
    }

    alignas(Item) Control control{};
    WSABUF data;
    WSAMSG header{};
  };

private:
  static void* data_of(Item* item) noexcept { return WSA_CMSG_DATA(item); }
  static asio::error_code last_error() noexcept {
    return {WSAGetLastError(), asio::error::get_system_category()};
  }

  LPFN_WSARECVMSG receive_message_ = nullptr;
#else
  using Handle = int;
  using Item = cmsghdr;

public:
  struct Message {
    Message(std::span<std::byte> bytes, Udp::endpoint& remote) noexcept
        : data{bytes.data(), bytes.size()} {
      header.msg_name = remote.data();
      header.msg_namelen = static_cast<socklen_t>(remote.size());
      header.msg_iov = &data;
      header.msg_iovlen = 1;
      header.msg_control = control.data();
      header.msg_controllen = sizeof(control);
    }
    Item* first_item() noexcept { return CMSG_FIRSTHDR(&header); }
    Item* item_after(Item* item) noexcept { return CMSG_NXTHDR(&header, item); }

    template <class Content>
    void set_item(int level, int type, const Content& content) noexcept {
      header.msg_controllen = CMSG_SPACE(sizeof(content));
      fill(first_item(), CMSG_LEN(sizeof(content)), level, type, content);
    }

    alignas(Item) Control control{};
    iovec data;
    msghdr header{};
  };

private:
  static void* data_of(Item* item) noexcept { return CMSG_DATA(item); }
  static asio::error_code last_error() noexcept {
    return {errno, asio::error::get_system_category()};
  }
#endif

  template <class Content>
  static Content content_of(Item* item) noexcept {
    Content content{};
    std::memcpy(&content, data_of(item), sizeof(content));
    return content;
  }

  template <class Content>
  static void fill(Item* item, decltype(Item::cmsg_len) length, int level, int type,
                   const Content& content) noexcept {
    item->cmsg_len = length;
    item->cmsg_level = level;
    item->cmsg_type = type;
    std::memcpy(data_of(item), &content, sizeof(content));
  }

  [[nodiscard]] bool turn_on(int level, int option) const noexcept {
    const int on = 1;
    return setsockopt(handle_, level, option, reinterpret_cast<const char*>(&on), sizeof(on)) == 0;
  }

  Handle handle_{};
};

}  // namespace rollback::detail
