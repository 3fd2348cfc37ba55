#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "src/protocol/native/watch/archive.hpp"
#include "src/protocol/native/watch/side_channel.hpp"
#include "src/protocol/transfer/lender.hpp"
#include "src/protocol/v2/spectate/audience.hpp"

namespace rollback::detail::watch {

// Serves spectators from any frame, with states, repairs and checksums beside the v2 stream. A
// spectator that has only v2 gets the stream alone, from frame 0 up to the first repair.
class NativeAudience final : public V2Audience {
public:
  static Result<std::unique_ptr<Audience>> create(const AudienceParts& host) noexcept;

  void on_confirmed(const ConfirmedFrame& confirmed) noexcept override;
  void deliver(const Address& from, Bytes datagram) noexcept override;
  void serve(std::optional<EndReason> ending, bool congested) noexcept override;

  [[nodiscard]] bool keeps_states() const noexcept override { return true; }
  [[nodiscard]] bool lacks_state() const noexcept override;
  void keep(const std::optional<FinalState>& state) noexcept override;
  void begin_with(const FinalState& origin) noexcept override;
  void repair(const FinalState& state) noexcept override;
  void pass_on(Frame frame, const Checksum& checksum) noexcept override;

private:
  enum class Beginning : std::uint8_t { unknown, zero, later };

  struct Guest {
    SideChannel<Notice, Watch> channel{};
    bool has_feed = false;
    bool fetched = false;    // It has asked for some of the state on offer.
    bool too_early = false;  // It wants a later state than we can offer.
    Frame settled = 0;       // The highest that it has named.
    Duration offered_at{};
    Duration waited_since{};  // For the spectator to say something that it has to.
  };

  NativeAudience(const AudienceParts& host, Reach kept, const Archive::Plan& plan) noexcept;

  [[nodiscard]] Result<void> check_start() const noexcept override { return {}; }
  void welcome(Seat& seat) noexcept override;
  void overhear(Seat& seat, const codec::Message& message) noexcept override;
  std::optional<RejectReason> take_native(Seat& seat, const Control& message) noexcept;

  void attend_plain(Seat& seat, Guest& guest) noexcept;
  void attend_newcomer(Seat& seat, Guest& guest) noexcept;
  void attend_watcher(Seat& seat, Guest& guest) noexcept;
  void renew_offer(Guest& guest, Notice& notice) noexcept;
  void answer(const Watch& watch, Notice& notice) const noexcept;
  void send_notices() noexcept;
  void lend(bool congested) noexcept;

  [[nodiscard]] std::size_t index_of(const Seat& seat) const noexcept;
  [[nodiscard]] Frame oldest_start() const noexcept;
  [[nodiscard]] Frame newest_state() const noexcept;
  [[nodiscard]] bool lasts(Frame start) const noexcept;
  [[nodiscard]] bool has_beginning() const noexcept;

  Frame promised_;  // The history and the delay. The log is longer.
  Frame margin_;    // Frames that must be left before a start falls out of the log.
  bool relays_;
  Beginning beginning_;
  Archive archive_;
  Lender lender_;
  std::span<Guest> guests_;  // By seat.
  Frame next_request_ = 0;   // For a state, where checksum frames are too rare.
  std::size_t first_told_ = 0;
};

}  // namespace rollback::detail::watch
