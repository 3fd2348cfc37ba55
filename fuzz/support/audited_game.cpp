#include "fuzz/support/audited_game.hpp"

#include <algorithm>
#include <cstring>

#include "fuzz/support/properties.hpp"
#include "src/basics/random.hpp"

namespace rollback::fuzz {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept {
  return detail::Random(hash + value).next();
}

std::uint64_t digest_of(std::span<const Input> inputs) noexcept {
  std::uint64_t digest = 0;
  for (const Input& input : inputs) {
    const std::uint64_t absent = input.status == InputStatus::disconnected ? 1 : 0;
    digest = mix(digest, checksum_of(input.bytes).low + absent);
  }
  return digest;
}

void AuditedGame::tick(Session& session, int max_prediction) {
  const Frame before = session.confirmed_frame();
  const TickStatus status = must(without_allocating([&] { return session.tick(*this); }));
  const Frame confirmed = session.confirmed_frame();
  require(confirmed >= before, "the confirmed frame only rises");
  require(confirmed < session.current_frame() &&
              session.current_frame() - 1 - confirmed <= max_prediction,
          "prediction stays within the window");
  require((joining_ && final_.empty()) || confirmed + 1 == first_frame_ + frames_confirmed(),
          "the observer has had every confirmed frame");
  require(!ended_ || (status == TickStatus::ended && confirmed == before), "an end is final");
  ended_ = status == TickStatus::ended;
  require(!ended_ || final_.empty() || state_.hash == final_hash_,
          "at the end the game holds the last confirmed state");
}

std::optional<AuditedGame::FinalInputs> AuditedGame::final_inputs(Frame frame) const noexcept {
  if (frame < first_frame_ || frame - first_frame_ >= frames_confirmed()) {
    return std::nullopt;
  }
  return final_[static_cast<std::size_t>(frame - first_frame_)];
}

std::size_t AuditedGame::save(std::span<std::byte> buffer) {
  std::memcpy(buffer.data(), &state_, sizeof(state_));
  // It compresses, and only its first block changes.
  for (std::size_t offset = sizeof(state_); offset < state_size_; offset += 64) {
    buffer[offset] = static_cast<std::byte>((offset / 64) + (offset < 4096 ? state_.hash : 0));
  }
  return state_size_;
}

bool AuditedGame::is_valid(Bytes state) const {
  judged_ = state.data();
  return state.size() == state_size_;
}

// A liar can then change the rest of a state, and still have it loaded.
Checksum AuditedGame::checksum(Bytes state) const {
  require(state.size() == state_size_, "a state that the game would refuse gets no checksum");
  return checksum_of(state.first(sizeof(State)));
}

std::uint64_t AuditedGame::hash_after(std::uint64_t hash, Frame frame,
                                      std::uint64_t digest) const noexcept {
  return mix(hash, digest + (std::ranges::count(upsets_, frame) > 0 ? 1 : 0));
}

void AuditedGame::load(Bytes state) {
  require(state.size() == state_size_, "a state that the game would refuse is never loaded");
  std::memcpy(&state_, state.data(), sizeof(state_));
  if (joining_ && state.data() == judged_) {
    offset_.reset();
    final_hash_ = state_.hash;
  }
}

void AuditedGame::advance(const Step& step) {
  const auto frame = static_cast<std::uint64_t>(step.frame);
  if (!offset_) {
    offset_ = joining_ ? state_.steps - frame : 0;
  }
  require(state_.steps - *offset_ == frame, "a frame runs on the state before it");
  const std::uint64_t digest = digest_of(step.inputs);
  const std::optional<FinalInputs> confirmed = final_inputs(step.frame);
  require(!confirmed || confirmed->digest == digest,
          "a confirmed frame never runs again with other inputs");
  if (!step.speculative) {
    run_of(step.frame) = {step.frame, digest, state_.hash};
  }
  state_ = {state_.steps + 1, hash_after(state_.hash, step.frame, digest)};
}

void AuditedGame::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  const test::UncountedAllocations bookkeeping;
  const Run& run = run_of(confirmed.frame);
  if (joining_ && final_.empty()) {
    first_frame_ = confirmed.frame;
    final_hash_ = run.hash_before;
  }
  require(confirmed.frame == first_frame_ + frames_confirmed(),
          "the observer gets each frame once, in order");
  FinalInputs inputs{.digest = digest_of(confirmed.inputs)};
  for (const Input& input : confirmed.inputs) {
    require(input.status != InputStatus::predicted, "no guess is confirmed");
    inputs.all_present = inputs.all_present && input.status == InputStatus::confirmed;
  }
  require(
      run.frame == confirmed.frame && run.digest == inputs.digest && run.hash_before == final_hash_,
      "a confirmed frame ran with its final inputs, on the final state");
  if (confirmed.checksum) {
    State reported;
    require(confirmed.state.size() == state_size_, "a checksum frame has its state");
    std::memcpy(&reported, confirmed.state.data(), sizeof(reported));
    require(reported.hash == final_hash_, "a checksum is that of the final state");
  }
  final_hash_ = hash_after(final_hash_, confirmed.frame, inputs.digest);
  final_.push_back(inputs);
}

}  // namespace rollback::fuzz
