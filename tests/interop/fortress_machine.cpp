#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "tests/interop/machine.hpp"
#include "tests/interop/relay.hpp"
#include "tests/support/results.hpp"

#ifdef _WIN32
#define popen _popen
#define pclose _pclose
#endif

namespace rollback::interop {
namespace {

std::string find_program(HotJoinMode mode) {
  std::filesystem::path program =
      mode == HotJoinMode::off ? ROLLBACK_PLAIN_PEER : ROLLBACK_HOT_JOIN_PEER;
  if (!std::filesystem::exists(program)) {
    std::cout << "The Rust peer is not built. Run: ROLLBACK_REQUIRE_INTEROP=1 ctest -R interop\n";
    std::exit(std::getenv("ROLLBACK_REQUIRE_INTEROP") == nullptr ? ROLLBACK_SKIPPED : EXIT_FAILURE);
  }
  return program.make_preferred().string();
}

std::string command_line(const Launch& launch) {
  const Config& config = launch.config;
  std::ostringstream line;
  line << '"' << find_program(config.hot_join) << "\" delay=" << config.input_delay
       << " window=" << config.max_prediction << " checksum_interval=" << config.checksum_interval
       << " seed=" << *config.seed << ' ' << launch.fortress_options;
  for (const Player& player : launch.players) {
    if (player.is_local()) {
      line << " local=";
    } else {
      line << (player.is_reserved() ? " reserved=" : " remote=") << player.address().port();
    }
  }
  for (const Address& spectator : launch.spectators) {
    line << " spectator=" << spectator.port();
  }
  if (launch.watched_host) {
    line << " watch=" << launch.watched_host->port();
  }
  if (launch.join_through) {
    line << " join=" << launch.players[*launch.join_through].address().port();
  }
  return line.str();
}

struct ProcessWaiter {
  void operator()(std::FILE* output) const { pclose(output); }
};

// peer/src/main.rs describes the commands and the answers.
class FortressMachine final : public Machine {
public:
  explicit FortressMachine(const Launch& launch)
      : socket_(test::must(UdpSocket::bind(loopback(0)))),
        output_(popen(command_line(launch).c_str(), "r")),
        other_slot_(launch.players.front().is_local() ? launch.players.size() - 1 : 0) {
    read_answer();
  }

  FortressMachine(const FortressMachine&) = delete;
  FortressMachine& operator=(const FortressMachine&) = delete;
  ~FortressMachine() override {
    send("quit");
    while (std::fgetc(output_.get()) != EOF) {
    }
  }

  void begin_tick() override { send("tick " + std::to_string(tick_time.count())); }

  void end_tick() override { read_answer(); }

  void remove(std::size_t slot) override {
    send("remove " + std::to_string(slot));
    read_answer();
  }

  void leave() override {
    send("disconnect " + std::to_string(other_slot_));
    read_answer();
  }

private:
  void send(std::string_view command) noexcept {
    socket_.send_to(control_, std::as_bytes(std::span(command)));
  }

  std::string read_line() {
    std::array<char, 1024> buffer{};
    if (!output_ ||
        std::fgets(buffer.data(), static_cast<int>(buffer.size()), output_.get()) == nullptr) {
      throw std::runtime_error("the Rust peer has stopped; its error is printed above");
    }
    const std::string line = buffer.data();
    return line.substr(0, line.find('\n'));
  }

  void read_answer() {
    for (std::string line = read_line(); line != "done"; line = read_line()) {
      std::istringstream words(line);
      std::string kind;
      words >> kind;
      if (kind == "frame") {
        Frame frame = 0;
        words >> frame;
        words >> confirmed[frame].hash >> confirmed[frame].absent;
      } else if (kind == "ports") {
        std::uint16_t game = 0;
        std::uint16_t control = 0;
        words >> game >> control;
        address = loopback(game);
        control_ = loopback(control);
      } else {
        notes.push_back(line);
      }
    }
  }

  UdpSocket socket_;
  std::unique_ptr<std::FILE, ProcessWaiter> output_;
  std::size_t other_slot_;
  Address control_;
};

}  // namespace

std::unique_ptr<Machine> start_fortress(const Launch& launch) {
  return std::make_unique<FortressMachine>(launch);
}

}  // namespace rollback::interop
