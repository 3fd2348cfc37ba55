#include "src/protocol/native/watch/archive.hpp"

#include <algorithm>

#include "src/protocol/spectator_protocol.hpp"

namespace rollback::detail::watch {
namespace {

constexpr std::size_t memory_for_recent_states = 4U << 20U;
constexpr std::size_t memory_for_delayed_states = 32U << 20U;
constexpr std::size_t memory_for_repairs = 32U << 20U;
constexpr Frame most_checksums = 1 << 16;  // Beyond this, one a second is kept.

// The slowest download that nobody else can cut short.
constexpr Frame seconds_for_any_state = 30;
constexpr std::size_t slow_bytes_a_second = 128U << 10U;

constexpr Frame steps_in(Frame frames, Frame step) noexcept {
  return (frames + step - 1) / step;
}

std::size_t shelves_in(std::size_t memory, const Config& config, std::size_t least,
                       std::size_t most) noexcept {
  return std::clamp(memory / config.max_state_size, least, most);
}

Frame frame_on(const Shelf& shelf) noexcept {
  const std::optional<Label>& label = shelf.label();
  return label ? label->frame : no_frame;
}

}  // namespace

Archive::Plan::Plan(const Config& config, Frame delay) noexcept
    : at_checksums(states_have_checksums(config)),
      step(at_checksums ? config.checksum_interval * steps_in(config.fps, config.checksum_interval)
                        : config.fps),
      spacing(step),
      patience(config.fps * (seconds_for_any_state +
                             static_cast<Frame>(config.max_state_size / slow_bytes_a_second))),
      recent_shelves(shelves_in(memory_for_recent_states, config, 2, 4)),
      repair_shelves(config.on_desync == OnDesync::repair
                         ? std::min(static_cast<std::size_t>(config.max_repairs),
                                    shelves_in(memory_for_repairs, config, 3, 16))
                         : 0),
      origin_shelves(config.starting_player >= 0 ? 1 : 0) {
  if (const Frame steps = steps_in(delay, step); steps > 0) {
    const Frame delayed =
        std::min(steps, static_cast<Frame>(shelves_in(memory_for_delayed_states, config, 1, 64)));
    spacing = step * steps_in(steps, delayed);
    recent_shelves += static_cast<std::size_t>(delayed);
  }
}

// A host that relays gets checksums before it has played their frames.
Archive::Archive(Arena& arena, const Config& config, const Plan& plan, Frame frames) noexcept
    : plan_(plan),
      shelves_(arena.take<Shelf>(plan.recent_shelves + plan.repair_shelves + plan.origin_shelves,
                                 [&](std::size_t) { return Shelf(arena, config.max_state_size); })),
      checksum_step_(plan.at_checksums && frames / config.checksum_interval > most_checksums
                         ? plan.step
                         : config.checksum_interval),
      checksums_(arena.take<Proof>(
          checksum_step_ > 0 ? static_cast<std::size_t>((frames + (2 * spectator_buffer_frames)) /
                                                        checksum_step_) +
                                   2
                             : 0)) {}

void Archive::keep(const FinalState& state, Frame released, std::span<const Frame> lent) noexcept {
  // There must always be one to offer.
  const std::optional<Label> offered = recent_through(released + 1);
  const Frame needed_from = state.frame <= released + 1 ? state.frame
                            : offered                   ? offered->frame
                                                        : 0;
  Shelf* best = nullptr;
  const auto cost = [&](const Shelf& shelf) {
    const Frame frame = frame_on(shelf);
    return std::pair(frame != no_frame && std::ranges::find(lent, frame) != lent.end(), frame);
  };
  for (Shelf& shelf : recent()) {
    const auto [is_lent, frame] = cost(shelf);
    if (frame < needed_from && (!is_lent || released - frame >= plan_.patience) &&
        (best == nullptr || cost(shelf) < cost(*best))) {
      best = &shelf;
    }
  }
  if (best != nullptr) {
    best->put(state.frame, state.bytes, state.checksum);
  }
  due_ = state.frame + (best != nullptr ? plan_.spacing : plan_.step);
}

void Archive::keep_origin(const FinalState& state) noexcept {
  if (plan_.origin_shelves > 0) {
    shelves_.back().put(state.frame, state.bytes, state.checksum);
  }
}

void Archive::keep_repair(const FinalState& state) noexcept {
  for (Shelf& shelf : recent()) {
    if (frame_on(shelf) == state.frame) {
      shelf.put(state.frame, state.bytes, state.checksum);
    }
  }
  if (repairs().empty()) {
    lost_repair_ = state.frame;
    return;
  }
  Shelf& oldest = *std::ranges::min_element(repairs(), {}, frame_on);
  lost_repair_ = frame_on(oldest);
  oldest.put(state.frame, state.bytes, state.checksum);
}

void Archive::keep_checksum(const Proof& proof) noexcept {
  if (checksum_step_ > 0 && proof.frame % checksum_step_ == 0) {
    place_of(proof.frame) = proof;
  }
}

std::optional<Label> Archive::recent_through(Frame last) const noexcept {
  std::optional<Label> newest;
  for (const Shelf& shelf : recent()) {
    if (frame_on(shelf) <= last && frame_on(shelf) > (newest ? newest->frame : no_frame)) {
      newest = shelf.label();
    }
  }
  return newest;
}

std::optional<Label> Archive::origin() const noexcept {
  return plan_.origin_shelves > 0 ? shelves_.back().label() : std::nullopt;
}

std::optional<Label> Archive::repair_after(Frame frame) const noexcept {
  std::optional<Label> next;
  for (const Shelf& shelf : repairs()) {
    if (frame_on(shelf) > frame && (!next || frame_on(shelf) < next->frame)) {
      next = shelf.label();
    }
  }
  return next;
}

std::optional<Proof> Archive::checksum_through(Frame last) const noexcept {
  if (checksum_step_ == 0 || last < checksum_step_) {
    return std::nullopt;
  }
  const Proof& proof = place_of(last);
  return proof.frame == last - (last % checksum_step_) ? std::optional(proof) : std::nullopt;
}

Proof& Archive::place_of(Frame frame) const noexcept {
  return checksums_[static_cast<std::size_t>(frame / checksum_step_) % checksums_.size()];
}

}  // namespace rollback::detail::watch
