#pragma once

#include <array>
#include <optional>
#include <span>

#include <rollback/evidence.hpp>

#include "src/basics/allocated.hpp"
#include "src/basics/slot_set.hpp"
#include "src/evidence/checkpoint.hpp"
#include "src/evidence/findings.hpp"
#include "src/evidence/terms.hpp"
#include "src/session/session_core.hpp"

namespace rollback::evidence {

// witness.cpp has our own checkpoints and the passing on; witness_checks.cpp judges the others'.
class Witness::Impl final : public FrameObserver,
                            public detail::StateObserver,
                            public detail::Allocated {
public:
  Impl(const WitnessConfig& witness, const Identity& identity, const Config& config,
       std::span<const Player> players, Frame interval, P2PSession& session,
       ChannelSocket& channel);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override;

  Result<void> start(const WitnessConfig& witness, const Config& config, Game& game);

  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;
  void on_start(Frame frame, Bytes state, bool joined) noexcept override;
  void on_repair(Frame frame, Bytes own, Bytes state) noexcept override;
  bool take(const ChannelMessage& message) noexcept;
  void update() noexcept;
  Result<void> sign_end(Game& game, std::optional<Frame> last);
  [[nodiscard]] bool awaits_others() const noexcept;
  std::optional<Finding> next_finding() noexcept;

private:
  // A checkpoint, and what is still to be done with it.
  struct Entry {
    std::optional<Checkpoint> checkpoint;
    bool needs_signature = false;
    bool needs_comparing = false;
    bool needs_recording = false;
    detail::SlotSet unsent;  // The signers that have yet to be given it.
  };

  // A signer's entries: a ring for the regular ones, one for the others with a state, then these.
  static constexpr std::size_t first_irregular_entry = InputChains::kept_intervals;
  static constexpr std::size_t irregular_entries = 8;
  static constexpr std::size_t closing_entry = first_irregular_entry + irregular_entries;
  static constexpr std::size_t conflict_entry = closing_entry + 1;
  static constexpr std::size_t second_run_entry = closing_entry + 2;

  // A part, as this machine played it.
  struct Played {
    InputChains chains;
    Part part{};
    Hash first_link{};  // Of the state chain.
  };

  struct Signer {
    Address address;
    std::uint32_t slots = 0;
    std::optional<Checkpoint::Nonce> nonce;  // From its own mouth.
    Frame joined_at = 0;                     // The session with that nonce did, it says.
    Frame came_back_at = 0;                  // As we saw it.
    bool absent = false;                     // In the newest frame.
    std::size_t irregular_count = 0;         // Of its checkpoints that were kept.
    bool signs_another_match = false;        // The last that came from it did.
    Frame newest = 0;
    int unexcused = 0;  // Of the intervals since `newest`, those that the link does not explain.
    std::uint64_t bytes_sent = 0;  // The link's totals at our last checkpoint.
    std::uint64_t bytes_resent = 0;
    std::optional<Frame> differs_since;  // In its slots or ours.
    std::span<Entry> entries;
  };

  [[nodiscard]] bool note_arrivals(const ConfirmedFrame& confirmed) noexcept;
  void begin_part(const Part& part) noexcept;
  // The part that a checkpoint of `frame` belongs to, if it is one of the last two.
  [[nodiscard]] const Played* played_before(Frame frame) const noexcept;
  [[nodiscard]] Frame end() const noexcept { return now_.chains.end(); }

  void make_with_state(Frame frame, const Hash& state) noexcept;
  void make(const Played& played, Frame frame, const Hash& states, bool closing) noexcept;
  [[nodiscard]] const Hash& last_regular_states(const Played& played, Frame frame) const noexcept;
  [[nodiscard]] const Checkpoint* find(std::size_t signer, Frame frame,
                                       bool closing) const noexcept;
  [[nodiscard]] bool has_recorded_end_of(std::size_t signer, Frame closing_frame) const noexcept;
  void keep(const Checkpoint& checkpoint, std::size_t entry, std::size_t sender) noexcept;
  [[nodiscard]] std::size_t entry_for(const Checkpoint& checkpoint) const noexcept;
  [[nodiscard]] bool pass_on(Entry& entry, detail::SlotSet& busy) noexcept;

  [[nodiscard]] bool is_for_us(const Checkpoint& checkpoint, bool first_hand) const noexcept;
  [[nodiscard]] bool is_of_new_session(const Checkpoint& checkpoint) const noexcept;
  // The entry that it would take, or nothing if it is no news.
  [[nodiscard]] std::optional<std::size_t> place_for(const Checkpoint& checkpoint,
                                                     bool first_hand) const noexcept;
  [[nodiscard]] bool compare(const Checkpoint& theirs) noexcept;  // False: not yet.
  void compare_inputs(const Checkpoint& theirs, const InputSummary& ours) noexcept;
  [[nodiscard]] bool link_was_clear(Signer& signer) noexcept;  // Since the last call.
  void find_silent_signers() noexcept;

  P2PSession* session_;
  ChannelSocket* channel_;
  int channel_number_;
  SharedPart shared_part_;
  detail::Arena arena_;
  std::span<const PublicKey> keys_;
  detail::SigningKey signing_key_;
  Frame interval_;
  Terms terms_;
  Digests digests_;
  std::uint32_t tag_;

  Played now_;
  std::optional<Played> earlier_;  // Nothing if this match can have only one part.
  std::size_t parts_ended_ = 0;
  Frame first_frame_ = 0;
  bool repaired_ = false;

  std::array<Signer, limits::max_players> signers_{};  // By lowest slot.
  std::size_t own_ = 0;
  detail::SlotSet others_;

  bool signs_nothing_ = false;  // It joined in protocol v2, missed a state, or awaits one.
  bool awaits_state_ = false;
  bool terms_are_due_ = false;
  bool ended_ = false;
  bool has_work_ = false;
  Findings findings_;
  std::size_t findings_read_ = 0;
};

}  // namespace rollback::evidence
