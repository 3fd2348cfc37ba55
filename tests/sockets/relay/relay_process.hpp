#pragma once

// `rollback relay` as a process of its own, on POSIX systems.

#include <array>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rollback/address.hpp>

namespace rollback::test {

class RelayProcess {
public:
  struct Ending {
    int status = -1;  // -1: a signal killed it.
    std::string output;
    Duration cpu_time{};  // User and system, over its whole life.
  };

  // Returns once the relay has printed its first line, or has ended.
  RelayProcess(const char* tool, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {tool, "relay"});
    std::vector<char*> argv(arguments.size() + 1);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      argv[index] = arguments[index].data();
    }
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) {
      throw std::runtime_error("cannot make a pipe");
    }
    pid_ = fork();
    if (pid_ < 0) {
      throw std::runtime_error("cannot start the relay");
    }
    if (pid_ == 0) {
      alarm(300);  // It must not outlive a parent that crashes.
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      execv(tool, argv.data());
      _exit(127);
    }
    close(ends[1]);
    output_ = ends[0];
    first_line_ = next_line();
  }

  RelayProcess(const RelayProcess&) = delete;
  RelayProcess& operator=(const RelayProcess&) = delete;

  ~RelayProcess() {
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    close(output_);
  }

  [[nodiscard]] const std::string& first_line() const { return first_line_; }

  [[nodiscard]] pid_t pid() const { return pid_; }

  [[nodiscard]] std::string next_line() const {
    std::string line;
    for (char next = 0; read(output_, &next, 1) == 1 && next != '\n';) {
      line += next;
    }
    return line;
  }

  [[nodiscard]] Result<Address> address() const {
    return Address::parse(first_line_.substr(first_line_.rfind(' ') + 1));
  }

  // Call it once. With signal 0, it only waits for the end.
  Ending stop(int signal = SIGTERM) {
    kill(pid_, signal);
    Ending ending;
    for (char next = 0; read(output_, &next, 1) == 1;) {
      ending.output += next;
    }
    int status = 0;
    rusage usage{};
    wait4(std::exchange(pid_, 0), &status, 0, &usage);
    ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      ending.cpu_time +=
          std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    }
    return ending;
  }

private:
  pid_t pid_ = 0;
  int output_ = -1;
  std::string first_line_;
};

}  // namespace rollback::test
