// Sound from real sessions on a simulated network, into a simulated sound card.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numbers>

#include <doctest/doctest.h>

#include <rollback/p2p_session.hpp>
#include <rollback/simulator.hpp>

#include "retro/sound_pacer.hpp"

namespace retro {
namespace {

using namespace std::chrono_literals;

constexpr double sample_rate = 12000;
constexpr std::size_t pairs_a_frame = 200;
constexpr std::size_t pairs_a_block = 128;  // What the card takes at once: about 11 ms.

struct Hum final : rollback::Game {
  std::size_t save(std::span<std::byte> /*buffer*/) override { return 0; }
  void load(rollback::Bytes /*state*/) override {}
  void advance(const rollback::Step& step) override {
    for (std::size_t pair = 0; pair < pairs_a_frame && !step.resimulating; ++pair) {
      const double phase = 2 * std::numbers::pi * 100 * static_cast<double>(made++) / sample_rate;
      sound.insert(sound.end(), 2, static_cast<std::int16_t>(10000 * std::sin(phase)));
    }
  }

  std::vector<std::int16_t> sound;
  std::size_t made = 0;
};

struct ScaledClock final : rollback::Clock {
  ScaledClock(const rollback::Clock& real, double speed) : real_(real), speed_(speed) {}
  [[nodiscard]] rollback::Duration now() const noexcept override {
    return std::chrono::duration_cast<rollback::Duration>(real_.now() * speed_);
  }

private:
  const rollback::Clock& real_;
  double speed_;
};

struct Heard {
  int dropouts = 0;  // Blocks that the card could not fill.
  int largest_step = 0;
  double longest_queue_ms = 0;
  double largest_stretch = 0;
};

// Follows the queue after the first two seconds, in which the sessions find each other.
struct Card {
  void put(std::span<const std::int16_t> sound, bool counts) {
    queued += sound.size() / 2;
    for (const std::int16_t sample : sound) {
      heard.largest_step = std::max(heard.largest_step, counts ? std::abs(sample - last) : 0);
      last = sample;
    }
    heard.longest_queue_ms =
        std::max(heard.longest_queue_ms, 1000 * static_cast<double>(queued) / sample_rate);
  }

  void run(double pairs, bool counts) {
    if (owed += pairs; owed >= pairs_a_block) {
      owed -= pairs_a_block;
      heard.dropouts += counts && queued < pairs_a_block ? 1 : 0;
      queued -= std::min(queued, pairs_a_block);
    }
  }

  Heard heard;
  std::size_t queued = 0;
  double owed = 0;
  int last = 0;
};

// A minute, in which the other machine's clock is 1% slow, so that our session has to hold back.
Heard listen(std::uint64_t seed, double card_speed, bool is_paced) {
  auto network = rollback::SimulatedNetwork::create(
      {.seed = seed, .conditions = {.delay = 40ms, .jitter = 5ms, .loss = 0.02}});
  const std::array addresses{rollback::Address::from_id(1), rollback::Address::from_id(2)};
  const std::array clocks{ScaledClock(network->clock(), 1), ScaledClock(network->clock(), 0.99)};
  std::vector<rollback::P2PSession> sessions;
  for (std::size_t slot = 0; slot < 2; ++slot) {
    std::array<rollback::Player, 2> players;
    players[1 - slot] = rollback::Player::remote(addresses[1 - slot]);
    const rollback::Config config{
        .input_size = 1, .max_state_size = 1, .clock = &clocks[slot], .seed = seed + slot};
    sessions.push_back(
        *rollback::P2PSession::create(config, players, **network->add_socket(addresses[slot])));
  }
  std::array<Hum, 2> games;
  SoundPacer pacer(sample_rate);
  Card card;
  card.queued = is_paced ? 0 : static_cast<std::size_t>(SoundPacer::queue_seconds * sample_rate);
  for (int time = 0; time < 62'000; time += 2, network->advance(2ms)) {
    for (std::size_t slot = 0; slot < 2; ++slot) {
      for (int due = sessions[slot].ticks_due(); due > 0; --due) {
        REQUIRE(sessions[slot].tick(games[slot]));
      }
    }
    const double slowness = std::chrono::duration<double>(sessions[0].frame_period()).count() * 60;
    card.put(is_paced ? pacer.pace(games[0].sound, card.queued, slowness) : games[0].sound,
             time > 2000);
    card.run(games[0].made > 0 ? card_speed * sample_rate / 500 : 0, time > 2000);
    card.heard.largest_stretch =
        std::max(card.heard.largest_stretch, std::abs(pacer.stretch() - 1));
    games[0].sound.clear();
    games[1].sound.clear();
  }
  if (std::getenv("ROLLBACK_FIGURES") != nullptr) {
    std::cout << (is_paced ? "paced" : "plain") << ", card at " << card_speed << ": "
              << card.heard.dropouts << " dropouts, queue up to " << card.heard.longest_queue_ms
              << " ms, stretch up to " << card.heard.largest_stretch << '\n';
  }
  return card.heard;
}

TEST_CASE("sound has no gap and no click while the session holds back") {
  std::uint64_t seed = 0;
  for (const double card_speed : {0.997, 1.0, 1.003}) {
    const Heard heard = listen(seed += 2, card_speed, true);
    CHECK(heard.dropouts == 0);
    CHECK(heard.largest_step < 550);  // The tone itself moves by up to 524.
    CHECK(heard.longest_queue_ms < 130);
    CHECK(heard.largest_stretch < 0.03);
    CHECK(listen(seed, card_speed, false).dropouts > 20);
  }
}

TEST_CASE("after a stall there is one gap, and sound that piles up is skipped") {
  SoundPacer pacer(sample_rate);
  const std::vector<std::int16_t> sound(2 * pairs_a_frame, 1);
  CHECK(pacer.pace(sound, 0, 1).size() > 5 * sound.size());
  CHECK(pacer.gaps() == 0);
  CHECK(pacer.pace(sound, 0, 1).size() > 5 * sound.size());
  CHECK(pacer.gaps() == 1);
  CHECK(pacer.pace(sound, 12000, 1).empty());
  CHECK(pacer.skips() == 1);
}

}  // namespace
}  // namespace retro
