#include "src/c/callbacks.hpp"

namespace rollback::c {
namespace {

void ROLLBACK_CALL deliver_to_sink(void* sink, const rollback_address* from, const void* bytes,
                                   uint32_t size, int32_t bulk) {
  const bool addressed =
      from != nullptr && from->kind != ROLLBACK_ADDRESS_NONE && from->kind <= ROLLBACK_ADDRESS_IPV6;
  Address sender;
  Bytes contents;
  if (!addressed || (bulk == 0 && size > CallbackSocket::capacity) ||
      read_address(from, sender, "from") < 0 || read_bytes(bytes, size, contents, "bytes") < 0) {
    return;
  }
  if (bulk != 0) {
    static_cast<DatagramSink*>(sink)->deliver_bulk(sender, contents);
  } else {
    static_cast<DatagramSink*>(sink)->deliver(sender, contents);
  }
}

}  // namespace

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
  if (transport_.receive_batch != nullptr) {
    transport_.receive_batch(transport_.user, saturate(max_attempts), deliver_to_sink, &sink);
    return;
  }
  for (std::size_t attempt = 0; attempt < max_attempts; ++attempt) {
    rollback_address plain{};
    const std::int32_t size = transport_.receive(transport_.user, &plain, buffer_.data(), capacity);
    if (size < 0) {
      return;
    }
    deliver_to_sink(&sink, &plain, buffer_.data(), static_cast<std::uint32_t>(size), 0);
  }
}

std::size_t CallbackSocket::max_datagram_size(const Address& to) const noexcept {
  if (transport_.get_max_datagram_size != nullptr) {
    const rollback_address plain = to_c(to);
    return std::min(transport_.get_max_datagram_size(transport_.user, &plain), capacity);
  }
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

bool CallbackSocket::is_own_address(const Address& address) const noexcept {
  const rollback_address plain = to_c(address);
  return transport_.is_own_address != nullptr &&
         transport_.is_own_address(transport_.user, &plain) != 0;
}

Result<void> CallbackSocket::send_status(const Address& to) const noexcept {
  if (transport_.get_send_failure != nullptr) {
    const rollback_address plain = to_c(to);
    if (const char* reason = transport_.get_send_failure(transport_.user, &plain)) {
      return Error(ErrorCode::system_error, reason);
    }
  }
  return {};
}

std::size_t CallbackSocket::max_bulk_size(const Address& to) const noexcept {
  const rollback_address plain = to_c(to);
  return transport_.get_max_bulk_size != nullptr
             ? transport_.get_max_bulk_size(transport_.user, &plain)
             : 0;
}

void CallbackSocket::send_bulk(const Address& to, Bytes bulk) noexcept {
  const rollback_address plain = to_c(to);
  const auto send = transport_.send_bulk != nullptr ? transport_.send_bulk : transport_.send_to;
  send(transport_.user, &plain, bulk.data(), narrow(bulk.size()));
}

TransportStats CallbackSocket::transport_stats(const Address& to) const noexcept {
  TransportStats known;
  if (transport_.get_stats == nullptr) {
    return known;
  }
  const rollback_address address = to_c(to);
  rollback_transport_stats plain{sizeof plain, 0, -1, -1, -1};
  transport_.get_stats(transport_.user, &address, &plain);
  if (plain.round_trip_ns >= 0) {
    known.round_trip = Duration(plain.round_trip_ns);
  }
  if (plain.loss >= 0) {
    known.loss = std::min(plain.loss, 1.0);
  }
  if (plain.queued_bytes >= 0) {
    known.queued_bytes =
        static_cast<std::uint32_t>(std::min<std::int64_t>(plain.queued_bytes, UINT32_MAX));
  }
  return known;
}

void CallbackSocket::poll() const noexcept {
  if (transport_.poll != nullptr) {
    transport_.poll(transport_.user);
  }
}

}  // namespace rollback::c
