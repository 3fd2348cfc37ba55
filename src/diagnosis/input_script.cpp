#include "src/diagnosis/input_script.hpp"

#include <algorithm>

#include "src/basics/random.hpp"

namespace rollback::detail {
namespace {

// One player's hands. It knows nothing of what the bits mean.
class Masher {
public:
  Masher(Bytes neutral, std::uint64_t seed)
      : neutral_(neutral), input_(neutral.begin(), neutral.end()), random_(seed) {}

  const std::vector<std::byte>& next() {
    if (frames_left_-- == 0) {
      change_mood();
    } else if (mood_ == Mood::mash && random_.chance(0.5)) {
      flip_a_bit();
    } else if (mood_ == Mood::tap && frames_left_ % 3 == 0) {
      flip(tapped_bit_);
    }
    return input_;
  }

private:
  enum class Mood { rest, hold, sweep, mash, tap };

  void change_mood() {
    mood_ = static_cast<Mood>(random_.below(5));
    frames_left_ = 3 + random_.below(40);
    tapped_bit_ = random_.below(input_.size() * 8);
    if (mood_ == Mood::rest || mood_ == Mood::hold) {
      std::ranges::copy(neutral_, input_.begin());
    }
    if (mood_ == Mood::hold) {
      for (std::uint64_t bits = 1 + random_.below(3); bits > 0; --bits) {
        flip_a_bit();
      }
    } else if (mood_ == Mood::sweep) {
      // As an analogue stick does.
      input_[random_.below(input_.size())] = static_cast<std::byte>(random_.next());
    }
  }

  void flip_a_bit() { flip(random_.below(input_.size() * 8)); }
  void flip(std::size_t bit) { input_[bit / 8] ^= std::byte{1} << (bit % 8); }

  Bytes neutral_;
  std::vector<std::byte> input_;
  Random random_;
  Mood mood_ = Mood::rest;
  std::uint64_t frames_left_ = 0;
  std::size_t tapped_bit_ = 0;
};

}  // namespace

InputScript InputScript::generate(const SyncTestPlan& plan, Bytes neutral, std::uint64_t seed) {
  const std::size_t input_size = neutral.size();
  InputScript script(static_cast<std::size_t>(plan.player_count), input_size,
                     static_cast<std::size_t>(plan.warm_up_frames + plan.frames));
  Random seeds(seed);
  for (std::size_t slot = 0; slot < script.players(); ++slot) {
    Masher masher(neutral, seeds.next());
    for (std::size_t frame = 0; frame < script.frames(); ++frame) {
      script.fill(frame, 1, slot, masher.next());
      if (plan.constrain_input) {
        plan.constrain_input(
            std::span(script.bytes_).subspan(script.offset_of(frame, slot), input_size));
      }
    }
  }
  return script;
}

InputScript InputScript::of(const Replay& replay) {
  const ReplayInfo& info = replay.info();
  InputScript script(static_cast<std::size_t>(info.player_count), info.config.input_size,
                     static_cast<std::size_t>(info.frame_count));
  for (std::size_t frame = 0; frame < script.frames(); ++frame) {
    const ReplayFrame recorded = *replay.frame(info.first_frame + static_cast<Frame>(frame));
    for (std::size_t slot = 0; slot < script.players(); ++slot) {
      script.fill(frame, 1, slot, recorded.inputs()[slot].bytes);
      if (recorded.inputs()[slot].status == InputStatus::disconnected) {
        script.disconnected_[frame].insert(slot);
      }
    }
  }
  return script;
}

void InputScript::add_disconnects(std::size_t first, bool may_return, std::uint64_t seed) {
  Random random(seed);
  const std::size_t half = std::max<std::size_t>((frames() - first) / 2, 1);
  const auto some_frames = [&] { return static_cast<std::size_t>(random.below(half)); };
  const auto stays = static_cast<std::size_t>(random.below(players_));
  for (std::size_t slot = 0; slot < players_; ++slot) {
    const std::size_t from = first + 1 + some_frames();
    const std::size_t to = may_return ? std::min(from + 1 + some_frames(), frames()) : frames();
    for (std::size_t frame = from; frame < to && slot != stays; ++frame) {
      fill(frame, 1, slot, input(frame - 1, slot));
      disconnected_[frame].insert(slot);
    }
  }
}

bool InputScript::has_disconnected() const noexcept {
  return std::ranges::any_of(disconnected_, [](SlotSet slots) { return !slots.empty(); });
}

void InputScript::erase(std::size_t first, std::size_t count) {
  const auto erase_range = [](auto& items, std::size_t from, std::size_t to) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(from),
                items.begin() + static_cast<std::ptrdiff_t>(to));
  };
  const std::size_t end = std::min(first + count, frames());
  erase_range(bytes_, offset_of(first, 0), offset_of(end, 0));
  erase_range(disconnected_, first, end);
}

bool InputScript::fill(std::size_t first, std::size_t count, std::size_t slot, Bytes input) {
  bool changed = false;
  for (std::size_t frame = first; frame < std::min(first + count, frames()); ++frame) {
    changed = changed || !std::ranges::equal(this->input(frame, slot), input);
    std::ranges::copy(input, bytes_.data() + offset_of(frame, slot));
  }
  return changed;
}

}  // namespace rollback::detail
