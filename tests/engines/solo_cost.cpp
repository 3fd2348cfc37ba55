// What a tick with no network costs in C++. solo_cost.gd does the same work.

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <limits>

#include <rollback/p2p_session.hpp>
#include <rollback/synctest_session.hpp>

#include "game.hpp"

namespace {

using namespace rollback;

constexpr int rounds = 5;

// The process has one thread.
std::int64_t cpu_nanoseconds() {
  return std::int64_t{std::clock()} * (1'000'000'000 / CLOCKS_PER_SEC);
}

template <class Kind>
bool measure(const char* label, Result<Kind> session, int ticks) {
  engines::Game game;
  bool works = static_cast<bool>(session);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (int round = 0; round < rounds; ++round) {
    const std::int64_t start = cpu_nanoseconds();
    for (int tick = 0; tick < ticks && works; ++tick) {
      const std::int32_t input = engines::input_for(session->current_frame(), 0);
      works =
          session->set_input(0, bytes_of(input)) && session->tick(game) && !session->next_event();
    }
    least = std::min(least, cpu_nanoseconds() - start);
  }
  std::cout << label << ", C++: " << least / ticks << " ns a tick; "
            << session->stats().frames_resimulated << " frames were run again, and the mix is "
            << game.state.mix << '\n';
  return works;
}

}  // namespace

int main() {
  Config config = engines::Game::settings();
  config.max_prediction = 2;
  const bool works =
      measure("Local", P2PSession::create_local(config, 3), 100'000) &&
      measure("Synctest", SyncTestSession::create(config, 3, {.find_pointers = false}), 10'000);
  return works ? 0 : 1;
}
