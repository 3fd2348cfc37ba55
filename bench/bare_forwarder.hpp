#pragma once

// The least that a relay could do on Linux, as a process of its own on loopback: it waits, reads a
// batch, and sends each datagram to the port in its first two bytes. It checks and counts nothing.

#include <array>
#include <csignal>
#include <cstddef>
#include <cstring>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rollback/address.hpp>

#include "bench/require.hpp"

namespace rollback::bench {

class BareForwarder {
public:
  BareForwarder() {
    const int handle = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    const int buffer_size = 8 << 20;
    setsockopt(handle, SOL_SOCKET, SO_RCVBUF, &buffer_size, sizeof(buffer_size));
    local_.sin_family = AF_INET;
    local_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof(local_);
    auto* name = reinterpret_cast<sockaddr*>(&local_);
    require(bind(handle, name, size) == 0 && getsockname(handle, name, &size) == 0,
            "cannot bind the bare loop");
    pid_ = fork();
    require(pid_ >= 0, "cannot start the bare loop");
    if (pid_ == 0) {
      alarm(300);  // It must not outlive a parent that crashes.
      forward(handle);
    }
    close(handle);
  }

  BareForwarder(const BareForwarder&) = delete;
  BareForwarder& operator=(const BareForwarder&) = delete;

  ~BareForwarder() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] Address address() const {
    return Address::from_ipv4({127, 0, 0, 1}, ntohs(local_.sin_port));
  }

private:
  [[noreturn]] static void forward(int handle) {
    constexpr std::size_t batch = 32;
    std::array<std::array<unsigned char, 1200>, batch> bytes{};
    std::array<sockaddr_in, batch> remotes{};
    std::array<iovec, batch> parts{};
    std::array<mmsghdr, batch> headers{};
    for (std::size_t index = 0; index < batch; ++index) {
      parts[index] = {bytes[index].data(), bytes[index].size()};
      headers[index].msg_hdr.msg_name = &remotes[index];
      headers[index].msg_hdr.msg_namelen = sizeof(sockaddr_in);
      headers[index].msg_hdr.msg_iov = &parts[index];
      headers[index].msg_hdr.msg_iovlen = 1;
    }
    for (;;) {
      pollfd wanted{handle, POLLIN, 0};
      poll(&wanted, 1, 200);
      const int received = recvmmsg(handle, headers.data(), batch, 0, nullptr);
      const unsigned count = received > 0 ? static_cast<unsigned>(received) : 0;
      for (unsigned index = 0; index < count; ++index) {
        std::memcpy(&remotes[index].sin_port, bytes[index].data(), 2);
        parts[index].iov_len = headers[index].msg_len;
      }
      sendmmsg(handle, headers.data(), count, 0);
      for (unsigned index = 0; index < count; ++index) {
        parts[index].iov_len = bytes[index].size();
      }
    }
  }

  sockaddr_in local_{};
  pid_t pid_ = 0;
};

}  // namespace rollback::bench
