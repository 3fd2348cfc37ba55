#include "tests/faults/history.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/basics/random.hpp"
#include "tests/support/allocations.hpp"

namespace rollback::test::faults {
namespace {

// A large state is marked this often, so that every piece of a transfer is checked.
constexpr std::size_t filler_stride = 250;

std::uint64_t mix(std::uint64_t hash, std::span<const Input> inputs) {
  for (const Input& input : inputs) {
    for (const std::byte byte : input.bytes) {
      hash = (hash * 0x100000001B3ULL) + static_cast<std::uint64_t>(byte);
    }
    hash = detail::Random(hash + (input.status == InputStatus::disconnected ? 1 : 0)).next();
  }
  return hash;
}

}  // namespace

void press(std::size_t slot, Frame frame, std::span<std::byte> input) {
  // Some players hold each input for a while, and some change it on every frame.
  const std::uint64_t hold = 1 + (slot * 5 % 13);
  detail::Random random((std::uint64_t{slot} << 32U) + (static_cast<std::uint64_t>(frame) / hold));
  std::ranges::generate(input, [&] { return static_cast<std::byte>(random.next()); });
}

// Two of three blocks never change, so a transfer can leave them out.
std::byte History::filler_at(std::size_t offset) const {
  const std::uint64_t changing = offset / 4096 % 3 == 0 ? state_.hash + state_.drift : 0;
  return static_cast<std::byte>(changing + (offset / filler_stride));
}

std::size_t History::size_of_state() const {
  const std::size_t spare = script_->size_varies ? (script_->state_size - sizeof(State)) / 2 : 0;
  return script_->state_size - static_cast<std::size_t>((state_.hash + state_.drift) % (spare + 1));
}

std::size_t History::save(std::span<std::byte> buffer) {
  std::memcpy(buffer.data(), &state_, sizeof(state_));
  const std::size_t size = size_of_state();
  for (std::size_t offset = sizeof(state_); offset < size; offset += filler_stride) {
    buffer[offset] = filler_at(offset);
  }
  return size;
}

void History::load(Bytes saved) {
  std::memcpy(&state_, saved.data(), sizeof(state_));
  bool whole = saved.size() == size_of_state();
  for (std::size_t offset = sizeof(state_); offset < saved.size(); offset += filler_stride) {
    whole = whole && saved[offset] == filler_at(offset);
  }
  require(whole, "loaded a damaged state", shown_frame());
}

Checksum History::checksum(Bytes saved) const {
  return checksum_of(saved.first(sizeof(State)));
}

bool History::is_valid(Bytes saved) const {
  return saved.size() >= sizeof(State) && !refuses_states;
}

void History::advance(const Step& step) {
  const UncountedAllocations bookkeeping;
  require(step.frame == state_.frame, "ran a frame on another frame's state", step.frame);
  Run& run = run_of(step.frame);
  run.before = state_;
  state_ = {state_.frame + 1, mix(state_.hash, step.inputs), state_.drift};
  if (const auto upset = upsets.find(step.frame); upset != upsets.end()) {
    state_.drift = detail::Random(state_.drift + upset->second).next();
  }
  run.after = state_;
  if (has(step.frame)) {
    require(state_.hash == at(step.frame).hash && state_.drift == at(step.frame).drift,
            "changed a confirmed frame", step.frame);
  }
}

void History::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  const UncountedAllocations bookkeeping;
  const Frame frame = confirmed.frame;
  const Run& run = run_of(frame);
  first_ = confirmed_.empty() ? frame : first_;
  if (frame != end() || run.before.frame != frame) {
    require(false, "confirmed a frame out of order, or before simulating it", frame);
    return;
  }
  // A joiner starts from a snapshot, which the comparison with the other machines vouches for.
  const State before{frame, confirmed_.empty() ? run.before.hash : confirmed_.back().hash,
                     run.before.drift};
  Confirmed result{.hash = mix(before.hash, confirmed.inputs),
                   .drift = run.after.drift,
                   .drift_before = before.drift};
  for (std::size_t slot = 0; const Input& input : confirmed.inputs) {
    const bool absent = input.status == InputStatus::disconnected;
    result.absent |= absent ? 1U << slot : 0U;
    require(input.status != InputStatus::predicted, "confirmed a guess", frame);
    if (!absent) {
      check_pressed(slot, frame, input.bytes);
    }
    made_up_ &= ~result.absent;
    ++slot;
  }
  require(result.hash == run.after.hash, "differs from an offline run", frame);
  require(!confirmed.checksum ||
              *confirmed.checksum == checksum_of(std::as_bytes(std::span(&before, 1))),
          "reported the checksum of another state", frame);
  confirmed_.push_back(result);
}

void History::note_parted(Frame frame, std::uint32_t machines) {
  for (frame = std::max(frame, first_); frame < end(); ++frame) {
    confirmed_[static_cast<std::size_t>(frame - first_)].parted = machines;
  }
}

// A leaver's last input may be made up: a repeat that carried its statuses, or a neutral frame 0.
void History::check_pressed(std::size_t slot, Frame frame, Bytes input) {
  require((made_up_ >> slot) % 2 == 0, "played on after a made-up input", frame);
  if (!was_pressed(slot, frame, input)) {
    require(was_pressed(slot, frame - 1, input), "confirmed an input that nobody pressed", frame);
    made_up_ |= 1U << slot;
  }
}

bool History::was_pressed(std::size_t slot, Frame frame, Bytes input) const {
  const std::optional<int> delay = script_->delays[slot];
  std::array<std::byte, limits::max_input_size> buffer{};
  const std::span<std::byte> pressed = std::span(buffer).first(input.size());
  if (delay && frame - script_->first_frame >= *delay) {
    press(slot, frame - *delay, pressed);
  }
  return !delay || std::ranges::equal(pressed, input);
}

void History::require(bool holds, const char* complaint, Frame frame) {
  if (!holds && violation.empty()) {
    violation = complaint + (" at frame " + std::to_string(frame));
  }
}

}  // namespace rollback::test::faults
