// The C++ machine of the match that README.md describes.

#include <array>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <thread>

#include <rollback/rollback.hpp>
#include <rollback/room.hpp>
#include <rollback/simulator.hpp>

#include "game.hpp"
#include "need.hpp"

namespace {

using namespace rollback;
using namespace std::chrono_literals;
using engines::need;
using engines::stop;

void host_until_full(Room& room) {
  while (need(room.status()) != RoomState::entered) {
    std::this_thread::sleep_for(5ms);
    room.poll();
  }
  std::cout << "invite: " << room.invite().export_secret() << '\n' << std::flush;
  while (room.members().size() < engines::player_count) {
    std::this_thread::sleep_for(5ms);
    room.poll();
    need(room.status());
  }
  const auto members = room.members();
  need(room.start_match(std::array{members[0].address, members[1].address, members[2].address}));
}

MatchStart await_match(Room& room) {
  for (;; std::this_thread::sleep_for(5ms)) {
    room.poll();
    need(room.status());
    if (const auto start = room.next_match()) {
      return *start;
    }
  }
}

void play(Room& room, Frame frames) {
  const MatchStart start = await_match(room);
  engines::Game game;
  auto session = need(P2PSession::create(engines::Game::settings(), start.players, room));
  need(session.finish(frames - 1));
  FrameLimiter limiter;
  while (!session.end_reason()) {
    const std::int32_t input = engines::input_for(session.current_frame(), start.local_player);
    need(session.set_input(start.local_player, bytes_of(input)));
    need(session.tick(game));
    while (const auto event = session.next_event()) {
      if (event->kind == EventKind::desync_detected) {
        stop(event->to_log_string());
      }
      std::cout << event->to_log_string() << '\n';
    }
    limiter.wait(session.frame_period());
  }
  if (session.end_reason() != EndReason::finished) {
    stop("The match did not finish.");
  }

  const engines::State& state = game.state;
  const Checksum checksum = checksum_of(bytes_of(state));
  std::cout << "rollbacks: " << session.stats().rollbacks << "\nfinal state: " << state.frame << ' '
            << state.mix << ' ' << state.position[0] << ' ' << state.position[1] << ' '
            << state.position[2] << "\nfinal checksum: " << std::hex << std::setfill('0')
            << std::setw(16) << checksum.high << std::setw(16) << checksum.low << '\n';
}

}  // namespace

int main(int count, char** arguments) try {
  std::map<std::string, std::string> options;
  for (int index = 1; index + 1 < count; index += 2) {
    options[arguments[index]] = arguments[index + 1];
  }
  if (!options.contains("--relay") || !options.contains("--frames") ||
      !options.contains("--loss")) {
    stop("usage: engines_player --relay ADDRESS --frames COUNT --loss PERCENT [--invite TEXT]");
  }

  auto udp = need(UdpSocket::bind(need(Address::parse("127.0.0.1:0"))));
  auto link = need(ImpairedSocket::create({}, udp));
  need(link.set_conditions({.delay = 40ms, .loss = std::stod(options["--loss"]) / 100}));
  const RoomConfig config{.relay = need(Address::parse(options["--relay"])),
                          .max_members = engines::player_count};
  const auto identity = need(Identity::generate());
  const bool hosting = !options.contains("--invite");
  auto room =
      need(hosting ? Room::host(config, identity, link)
                   : Room::join(config, identity, need(Invite::parse(options["--invite"])), link));
  if (hosting) {
    host_until_full(room);
  }
  play(room, std::stoi(options["--frames"]));
} catch (const std::exception& error) {
  stop(error.what());
}
