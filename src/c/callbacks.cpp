#include "src/c/callbacks.hpp"

#include <rollback/state_description.hpp>

struct rollback_description {  // NOLINT(readability-identifier-naming): C names it.
  std::vector<rollback::Field>* fields;
};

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
    rollback_description plain{&description.fields};
    game_.describe(game_.user, state.data(), narrow(state.size()), &plain);
  }
}

bool CallbackGame::is_valid_memory(Bytes memory) const {
  return game_.is_valid_memory == nullptr ||
         game_.is_valid_memory(game_.user, memory.data(), narrow(memory.size())) != 0;
}

void CallbackGame::describe_memory(Bytes memory, StateDescription& description) const {
  if (game_.describe_memory != nullptr) {
    rollback_description plain{&description.fields};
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

CallbackSocket::~CallbackSocket() {
  if (transport_.release != nullptr) {
    transport_.release(transport_.user);
  }
}

void CallbackSocket::send_to(const Address& to, Bytes datagram) noexcept {
  const rollback_address plain = to_c(to);
  transport_.send_to(transport_.user, &plain, datagram.data(), narrow(datagram.size()));
}

void CallbackSocket::receive(std::size_t max_attempts, DatagramSink& sink) noexcept {
  for (std::size_t attempt = 0; attempt < max_attempts; ++attempt) {
    rollback_address plain{};
    const std::int32_t size = transport_.receive(transport_.user, &plain, buffer_.data(), capacity);
    if (size < 0) {
      return;
    }
    const auto length = static_cast<std::size_t>(size);
    const bool addressed =
        plain.kind != ROLLBACK_ADDRESS_NONE && plain.kind <= ROLLBACK_ADDRESS_IPV6;
    Address from;
    if (length <= capacity && addressed && read_address(&plain, from, "from") == ok) {
      sink.deliver(from, Bytes(buffer_).first(length));
    }
  }
}

std::size_t CallbackSocket::max_datagram_size(const Address& /*to*/) const noexcept {
  return transport_.max_datagram_size != 0 ? transport_.max_datagram_size
                                           : default_max_datagram_size;
}

void CallbackSocket::flush() noexcept {
  if (transport_.flush != nullptr) {
    transport_.flush(transport_.user);
  }
}

void CallbackSocket::reject(const Address& from) noexcept {
  if (transport_.reject != nullptr) {
    const rollback_address plain = to_c(from);
    transport_.reject(transport_.user, &plain);
  }
}

}  // namespace rollback::c

using namespace rollback;
using namespace rollback::c;

rollback_result ROLLBACK_CALL rollback_description_add(rollback_description* description,
                                                       const char* name, uint32_t offset,
                                                       uint32_t size, int32_t kind,
                                                       uint32_t count) {
  ROLLBACK_C_NEED(description);
  ROLLBACK_C_NEED(name);
  if (kind < ROLLBACK_FIELD_BYTES || kind > ROLLBACK_FIELD_POINTER) {
    return fail_argument("kind is ", kind, ", which is no ROLLBACK_FIELD_ value");
  }
  return guard([&] {
    description->fields->push_back({name, offset, size, static_cast<FieldKind>(kind), count});
    return ok;
  });
}
