#include "retro/emulator.hpp"

#include <algorithm>
#include <utility>

#include <rollback/state_description.hpp>

#include "retro/stopwatch.hpp"

namespace retro {
namespace {

using rollback::Bytes;
using rollback::Checksum;

std::uint64_t little_endian(Bytes bytes) {
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    value |= std::to_integer<std::uint64_t>(bytes[index]) << (8 * index);
  }
  return value;
}

Checksum header_of(Bytes state) {
  return {little_endian(state.first(8)), little_endian(state.subspan(8, 8))};
}

}  // namespace

Emulator::Emulator(Core& core) : core_(core) {
  // libretro promises that the size never grows. Asking twice covers a core that is late to know
  // it.
  const std::size_t first_size = core.state_size();
  for (int frame = 0; frame < 10; ++frame) {
    core.run({}, false);
  }
  spare_.resize(header_size + std::min(std::max(first_size, core.state_size()),
                                       rollback::limits::max_state_size));
}

Checksum Emulator::hash_memory(Bytes state) const {
  const Bytes memory = core_.memory();
  return rollback::checksum_of(memory.empty() ? state.subspan(header_size) : memory);
}

bool Emulator::write(std::span<std::byte> state) {
  const Stopwatch watch(costs.save);
  const bool saved = core_.save(state.subspan(header_size));
  fingerprint_ = hash_memory(state);
  for (std::size_t index = 0; index < 8; ++index) {
    state[index] = static_cast<std::byte>(fingerprint_.low >> (8 * index));
    state[8 + index] = static_cast<std::byte>(fingerprint_.high >> (8 * index));
  }
  last_ = Last::saved;
  return saved;
}

// Some cores run on a little when they save, to a point where they can. So that this is the same on
// every machine, the core saves exactly once after each frame, whenever the session asks.
std::size_t Emulator::save(std::span<std::byte> buffer) {
  if (buffer.size() < state_size()) {
    return state_size();
  }
  if (last_ == Last::loaded) {
    const Stopwatch watch(costs.save);
    std::ranges::copy(spare_, buffer.begin());
  } else if (!write(buffer.first(state_size()))) {
    failure_ = "the core could not save its state";
  }
  return state_size();
}

Checksum Emulator::fingerprint() {
  if (last_ == Last::ran) {
    static_cast<void>(write(spare_));  // A save that matters reports its own failure.
  }
  return fingerprint_;
}

void Emulator::advance(const rollback::Step& step) {
  static_cast<void>(fingerprint());
  const Stopwatch watch(costs.run);
  Pads pads{};
  for (std::size_t slot = 0; slot < std::min(pads.size(), step.inputs.size()); ++slot) {
    if (step.inputs[slot].status != rollback::InputStatus::disconnected) {
      pads[slot] = static_cast<std::uint16_t>(little_endian(step.inputs[slot].bytes));
    }
  }
  core_.run(pads, !step.hidden && !step.resimulating);
  if (corrupt_at > 0 && step.frame >= corrupt_at && !core_.memory().empty()) {
    core_.memory().back() = std::byte{0xA5};
  }
  last_ = Last::ran;
}

void Emulator::load(Bytes state) {
  const Stopwatch watch(costs.load);
  const bool is_foreign = std::exchange(next_is_foreign_, false);
  if (state.size() != state_size()) {
    failure_ = "the state has another size than this core's";
    return;
  }
  std::ranges::copy(state, spare_.begin());  // Also aligns it, which cores take for granted.
  fingerprint_ = header_of(state);
  last_ = Last::loaded;
  if (!core_.load(Bytes(spare_).subspan(header_size))) {
    failure_ = "the core refused the state";
  } else if (is_foreign && hash_memory(state) != fingerprint_) {
    failure_ = "the state does not hold the memory that it promises";
  }
}

Checksum Emulator::checksum(Bytes state) const {
  const Stopwatch watch(costs.checksum);
  return check == Check::state || state.size() < header_size ? rollback::checksum_of(state)
                                                             : header_of(state);
}

// Only the core knows the format. Many never look at the size, and would read past a short state.
bool Emulator::is_valid(Bytes state) const {
  next_is_foreign_ = takes_foreign_states && state.size() == state_size();
  return next_is_foreign_;
}

void Emulator::describe(Bytes state, rollback::StateDescription& description) const {
  if (state.size() > header_size) {
    description.fields.push_back({"memory_hash", 0, header_size});
    description.fields.push_back({"core", header_size, state.size() - header_size});
  }
}

}  // namespace retro
