// A core as a Game, and what other machines may send it.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

#include <doctest/doctest.h>

#include "retro/files.hpp"
#include "retro/terms.hpp"

namespace retro {
namespace {

std::unique_ptr<Core> open_test_core(const std::string& habits) {
  const std::string game = "retro-test-" + std::to_string(std::random_device()()) + ".txt";
  std::ofstream(game) << habits;
  auto core = Core::open(TEST_CORE, game, ".");
  std::filesystem::remove(game);
  REQUIRE(core);
  return std::move(*core);
}

struct Rig {
  std::unique_ptr<Core> core = open_test_core("plain");
  Emulator emulator{*core};

  std::vector<std::byte> save(std::byte filling = {}) {
    std::vector<std::byte> state(emulator.state_size(), filling);
    REQUIRE(emulator.save(state) == state.size());
    return state;
  }

  void advance(rollback::InputStatus second = rollback::InputStatus::confirmed,
               bool hidden = false) {
    const std::array pad{std::byte{0x01},
                         std::byte{0x0A}};  // B, R, and X, which is a turbo button.
    const std::array<rollback::Input, 2> inputs{{{pad}, {pad, second}}};
    emulator.advance({.inputs = inputs, .hidden = hidden});
  }

  std::string load_foreign(rollback::Bytes state) {
    if (!emulator.is_valid(state)) {
      return "invalid";
    }
    emulator.load(state);
    return std::string(emulator.take_save_or_load_failure());
  }
};

TEST_CASE_FIXTURE(Rig, "a core that runs on when it saves ends up the same, whenever it is saved") {
  const auto start = save();
  const auto play = [&](int save_interval) {
    emulator.load(start);
    for (int frame = 0; frame < 20; ++frame) {
      if (frame % save_interval == save_interval - 1) {
        save();
      }
      advance();
    }
    return emulator.checksum(save());
  };
  const rollback::Checksum never_saved = play(100);
  CHECK(never_saved != emulator.checksum(start));
  CHECK(play(1) == never_saved);
  CHECK(play(3) == never_saved);
}

TEST_CASE_FIXTURE(Rig, "a state has nothing left of its buffer, and noise counts only on request") {
  auto state = save(std::byte{0xFF});
  CHECK(state.back() == std::byte{0});
  const auto first = state;
  state[Emulator::header_size + 4] ^= std::byte{1};
  CHECK(emulator.checksum(state) == emulator.checksum(first));
  emulator.check = Check::state;
  CHECK(emulator.checksum(state) != emulator.checksum(first));
}

TEST_CASE_FIXTURE(Rig, "turbo buttons, lost players and hidden frames do nothing") {
  advance(rollback::InputStatus::disconnected);
  advance(rollback::InputStatus::confirmed, true);
  Pads shown{};
  REQUIRE(core->picture.pixels.size() == sizeof shown);
  std::memcpy(shown.data(), core->picture.pixels.data(), sizeof shown);
  CHECK(shown == Pads{0x0801, 0});
  CHECK(core->sound.size() == 200);
}

TEST_CASE_FIXTURE(Rig, "a foreign state must have the right size and the memory that it promises") {
  auto state = save();
  CHECK(load_foreign(state).empty());
  CHECK(load_foreign({}) == "invalid");
  CHECK(load_foreign(std::span(state).first(state.size() - 1)) == "invalid");
  state[1000] ^= std::byte{1};
  CHECK(load_foreign(state) == "the state does not hold the memory that it promises");
  state[Emulator::header_size] ^= std::byte{1};
  CHECK(load_foreign(state) == "the core refused the state");
}

TEST_CASE_FIXTURE(Rig, "a host takes no foreign state") {
  emulator.takes_foreign_states = false;
  CHECK(load_foreign(save()) == "invalid");
}

TEST_CASE("damaged terms are refused in plain text, unless only the name or the check changed") {
  const Terms terms{"Core 1", "00ff", "game.txt", 1000, 60};
  const std::string good = terms.announcement(Check::state);
  CHECK(*terms.accept(std::as_bytes(std::span(good)), "it") == Check::state);
  const std::size_t name = good.find("game.txt");
  std::mt19937 dice(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text = good;
    const std::size_t place = dice() % (text.size() - 1);
    text[place] = static_cast<char>(text[place] ^ static_cast<char>(1 + (dice() % 255)));
    const auto accepted = terms.accept(std::as_bytes(std::span(text)), "it");
    if (accepted) {
      CHECK((place >= name && place < name + 8));
    } else {
      CHECK(std::ranges::all_of(accepted.error().message(),
                                [](char letter) { return letter >= ' ' && letter <= '~'; }));
    }
  }
}

}  // namespace
}  // namespace retro
