#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <rollback/game.hpp>

#include "retro/core.hpp"

namespace retro {

/// What the machines compare to find a desync.
enum class Check {
  memory,  ///< The console's main memory. Most cores' states also hold bytes that differ
           ///< harmlessly.
  state,   ///< The core's whole state.
  off,
};

/// A core as a game that a session can drive. A state is the hash of the console's memory, and then
/// the core's own state.
class Emulator final : public rollback::Game {
public:
  static constexpr std::size_t input_size = 2;
  static constexpr std::size_t header_size = 16;

  /// Runs the core's first frames, since some cores finish starting only then.
  explicit Emulator(Core& core);

  std::size_t save(std::span<std::byte> buffer) override;
  void load(rollback::Bytes state) override;
  void advance(const rollback::Step& step) override;
  [[nodiscard]] rollback::Checksum checksum(rollback::Bytes state) const override;
  [[nodiscard]] bool is_valid(rollback::Bytes state) const override;
  void describe(rollback::Bytes state, rollback::StateDescription& description) const override;
  std::string_view take_save_or_load_failure() override { return std::exchange(failure_, {}); }

  /// It is header_size for a core that has no states.
  [[nodiscard]] std::size_t state_size() const { return spare_.size(); }

  /// Of the console's memory, as it is now.
  [[nodiscard]] rollback::Checksum fingerprint();

  Check check = Check::memory;
  bool takes_foreign_states = true;

  /// To try a repair: above 0, the last byte of the console's memory is wrong from this frame on.
  rollback::Frame corrupt_at = 0;

  /// CPU time within the calls above.
  mutable struct {
    rollback::Duration run{}, save{}, load{}, checksum{};
  } costs;

private:
  enum class Last { ran, saved, loaded };

  [[nodiscard]] bool write(std::span<std::byte> state);
  [[nodiscard]] rollback::Checksum hash_memory(rollback::Bytes state) const;

  Core& core_;
  std::vector<std::byte> spare_;  // After a load, the state that was loaded.
  rollback::Checksum fingerprint_;
  std::string_view failure_;
  Last last_ = Last::ran;
  mutable bool next_is_foreign_ = false;
};

}  // namespace retro
