#include "src/c/callbacks.hpp"

namespace rollback::c {

std::uint32_t PackedInputs::pack(std::span<const Input> inputs) noexcept {
  const std::size_t size = inputs.front().bytes.size();
  for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
    std::memcpy(&bytes[slot * size], inputs[slot].bytes.data(), size);
    statuses[slot] = static_cast<std::int32_t>(inputs[slot].status);
  }
  return narrow(size);
}

rollback_result CallbackGame::read(const rollback_game* game, std::string_view name) noexcept {
  ROLLBACK_C_TRY(read_struct(game, game_, name));
  if (game_.save == nullptr || game_.load == nullptr || game_.advance == nullptr) {
    return fail_argument(name, " needs all of save, load and advance");
  }
  return ok;
}

std::size_t CallbackGame::save(std::span<std::byte> buffer) {
  return game_.save(game_.user, buffer.data(), narrow(buffer.size()));
}

void CallbackGame::load(Bytes state) {
  game_.load(game_.user, state.data(), narrow(state.size()));
}

std::string_view CallbackGame::take_save_or_load_failure() {
  const char* reason = game_.get_failure != nullptr ? game_.get_failure(game_.user) : nullptr;
  if (reason == nullptr) {
    return {};
  }
  return *reason != '\0' ? reason : "no reason was given";
}

void CallbackGame::advance(const Step& step) {
  const rollback_step plain{.struct_size = sizeof(rollback_step),
                            .frame = step.frame,
                            .player_count = narrow(step.inputs.size()),
                            .input_size = inputs_.pack(step.inputs),
                            .resimulating = step.resimulating,
                            .speculative = step.speculative,
                            .inputs = inputs_.bytes.data(),
                            .statuses = inputs_.statuses.data(),
                            .hidden = step.hidden,
                            .padding = 0};
  game_.advance(game_.user, &plain);
}

Checksum CallbackGame::checksum(Bytes state) const {
  if (game_.checksum == nullptr) {
    return checksum_of(state);
  }
  rollback_checksum plain{};
  game_.checksum(game_.user, state.data(), narrow(state.size()), &plain);
  return {plain.low, plain.high};
}

bool CallbackGame::is_valid(Bytes state) const {
  return game_.is_valid == nullptr ||
         game_.is_valid(game_.user, state.data(), narrow(state.size())) != 0;
}

void CallbackGame::describe(Bytes state, StateDescription& description) const {
  if (game_.describe != nullptr) {
    rollback_description plain{&description, &description};
    game_.describe(game_.user, state.data(), narrow(state.size()), &plain);
  }
}

bool CallbackGame::is_valid_memory(Bytes memory) const {
  return game_.is_valid_memory == nullptr ||
         game_.is_valid_memory(game_.user, memory.data(), narrow(memory.size())) != 0;
}

void CallbackGame::describe_memory(Bytes memory, StateDescription& description) const {
  if (game_.describe_memory != nullptr) {
    rollback_description plain{&description, &description};
    game_.describe_memory(game_.user, memory.data(), narrow(memory.size()), &plain);
  }
}

void CallbackRules::predict(int player, int age, std::span<std::byte> guess) const noexcept {
  if (config.predict != nullptr) {
    config.predict(config.user, player, age, guess.data(), narrow(guess.size()));
  }
}

void CallbackRules::merge(int player, Bytes earlier, std::span<std::byte> later) const noexcept {
  if (config.merge != nullptr) {
    config.merge(config.user, player, earlier.data(), later.data(), narrow(later.size()));
  }
}

void CallbackObserver::on_confirmed(const ConfirmedFrame& confirmed) noexcept {
  PackedInputs inputs;
  const rollback_confirmed_frame plain{.struct_size = sizeof(rollback_confirmed_frame),
                                       .frame = confirmed.frame,
                                       .player_count = narrow(confirmed.inputs.size()),
                                       .input_size = inputs.pack(confirmed.inputs),
                                       .has_checksum = confirmed.checksum.has_value(),
                                       .state_size = narrow(confirmed.state.size()),
                                       .checksum = to_c(confirmed.checksum.value_or(Checksum{})),
                                       .inputs = inputs.bytes.data(),
                                       .statuses = inputs.statuses.data(),
                                       .state = confirmed.state.data()};
  callback(user, &plain);
}

}  // namespace rollback::c
