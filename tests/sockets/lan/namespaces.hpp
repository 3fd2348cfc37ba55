#pragma once

// Machines as network namespaces of this process, with no link to this machine's own. For Linux.

#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include <sched.h>

#include "tests/sockets/ice/process.hpp"

namespace rollback::test {

// The process never returns to the network that it started in.
class NetworkNamespace {
public:
  // With loopback up. The process is in it afterwards.
  NetworkNamespace() {
    [[maybe_unused]] static const bool probed = (skip_on(obstacle()), true);
    REQUIRE(unshare(CLONE_NEWNET) == 0);
    handle_ = open("/proc/thread-self/ns/net", O_RDONLY);  // `ip` inherits it.
    // An IPv6 address would otherwise be unusable for a second.
    run("echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad; ip link set lo up");
  }
  NetworkNamespace(const NetworkNamespace&) = delete;
  NetworkNamespace& operator=(const NetworkNamespace&) = delete;
  ~NetworkNamespace() { close(handle_); }

  // New sockets and processes belong to it from now on.
  void enter() const {
    if (setns(handle_, CLONE_NEWNET) != 0) {
      FAIL("cannot enter a namespace");
    }
  }

  void run(const std::string& script) const {
    enter();
    const std::optional<std::string> failure = failure_of(shell(script));
    REQUIRE_MESSAGE(!failure, script, ": ", failure.value_or(""));
  }

  // A cable, whose ends are both `name`. With a `subnet`, such as "10.1.0", we are .1 and `other`
  // is .2.
  void connect(const NetworkNamespace& other, const std::string& name, const std::string& subnet,
               bool has_ipv6) const {
    run("ip link add name " + name + " type veth peer name " + name + " netns /proc/self/fd/" +
        std::to_string(other.handle_));
    const auto bring_up = [&](const std::string& ip) {
      return (has_ipv6 ? "" : "echo 1 >/proc/sys/net/ipv6/conf/" + name + "/disable_ipv6; ") +
             (subnet.empty() ? "" : "ip address add " + ip + "/24 dev " + name + "; ") +
             "ip link set " + name + " up";
    };
    run(bring_up(subnet + ".1"));
    other.run(bring_up(subnet + ".2"));
    for (const NetworkNamespace* end : {this, &other}) {
      const std::string ready =
          "ip link show " + name + " | grep -q 'state UP'" +
          (has_ipv6 ? " && ip -6 address show dev " + name + " -tentative | grep -q fe80" : "");
      end->run("until " + ready + "; do sleep 0.02; done");
    }
  }

private:
  static Words shell(const std::string& script) {
    return {"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script};
  }

  static std::optional<std::string> obstacle() {
    const std::string user = "0 " + std::to_string(getuid()) + " 1";
    if (unshare(CLONE_NEWNET) != 0) {
      if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
        return std::string("cannot make a network namespace: ") + std::strerror(errno);
      }
      std::ofstream("/proc/self/uid_map") << user;
    }
    return failure_of(
        shell("echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad;"
              "ip link add name left type veth peer name right"));
  }

  int handle_ = -1;
};

}  // namespace rollback::test
