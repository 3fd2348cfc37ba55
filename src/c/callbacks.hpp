#pragma once

// The C++ interfaces, implemented by C callbacks.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <rollback/direct_paths.hpp>
#include <rollback/game.hpp>
#include <rollback/input_rules.hpp>
#include <rollback/observer.hpp>
#include <rollback/socket.hpp>
#include <rollback/state_description.hpp>

#include "src/c/boundary.hpp"

struct rollback_description {  // NOLINT(readability-identifier-naming): C names it.
  const rollback::StateDescription* contents;
  rollback::StateDescription* writable;  // The same, or null for that of a file.
  bool is_handle = false;                // It came from rollback_description_create().
};

namespace rollback::c {

// A frame's inputs as two plain arrays, which any language can read.
struct PackedInputs {
  // Returns the size of one input.
  std::uint32_t pack(std::span<const Input> inputs) noexcept;

  alignas(std::uint64_t) std::array<std::byte, limits::max_players * limits::max_input_size> bytes;
  std::array<std::int32_t, limits::max_players> statuses;
};

class CallbackGame : public Game {
public:
  rollback_result read(const rollback_game* game, std::string_view name) noexcept;

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes state) override;
  void advance(const Step& step) override;
  [[nodiscard]] Checksum checksum(Bytes state) const override;
  [[nodiscard]] bool is_valid(Bytes state) const override;
  void describe(Bytes state, StateDescription& description) const override;
  [[nodiscard]] bool is_valid_memory(Bytes memory) const override;
  void describe_memory(Bytes memory, StateDescription& description) const override;
  [[nodiscard]] std::string_view take_save_or_load_failure() override;

private:
  rollback_game game_{};
  // Not in advance(), where it would hide the stack that a synctest has filled from the game.
  PackedInputs inputs_;
};

struct CallbackRules final : InputRules {
  void predict(int player, int age, std::span<std::byte> guess) const noexcept override;
  void merge(int player, Bytes earlier, std::span<std::byte> later) const noexcept override;

  rollback_config config{};  // Only its callbacks and `user` stay valid.
};

struct CallbackObserver final : FrameObserver {
  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;

  rollback_observer_fn callback = nullptr;  // Null while the place is free.
  void* user = nullptr;
};

class CallbackSocket final : public DirectPaths {
public:
  static constexpr std::uint32_t capacity = 65535;

  // `buffer` has `capacity` bytes.
  CallbackSocket(const rollback_transport& transport, std::span<std::byte> buffer) noexcept
      : transport_(transport), buffer_(buffer) {}
  CallbackSocket(const CallbackSocket&) = delete;
  CallbackSocket& operator=(const CallbackSocket&) = delete;
  ~CallbackSocket() override;

  void send_to(const Address& to, Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;
  [[nodiscard]] std::size_t max_datagram_size(const Address& to) const noexcept override;
  void flush() noexcept override;
  void reject(const Address& from) noexcept override;
  [[nodiscard]] bool is_own_address(const Address& address) const noexcept override;
  Result<void> send_status(const Address& to) const noexcept override;
  [[nodiscard]] std::size_t max_bulk_size(const Address& to) const noexcept override;
  void send_bulk(const Address& to, Bytes bulk) noexcept override;
  [[nodiscard]] TransportStats transport_stats(const Address& to) const noexcept override;
  [[nodiscard]] bool may_watch(const Address& address) const noexcept override;
  void poll() const noexcept;

  // Only for a transport that has all four callbacks.
  Result<void> open_path(const Address& own, const Address& peer) noexcept override;
  void close_path(const Address& peer) noexcept override;
  std::string_view next_signal(const Address& peer) noexcept override;
  void take_signal(const Address& peer, std::string_view signal) noexcept override;

private:
  rollback_transport transport_;
  std::span<std::byte> buffer_;
};

}  // namespace rollback::c
