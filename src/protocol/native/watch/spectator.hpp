#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "src/protocol/desync_detector.hpp"
#include "src/protocol/native/watch/side_channel.hpp"
#include "src/protocol/transfer/borrower.hpp"
#include "src/protocol/v2/spectate/spectator.hpp"

namespace rollback::detail::watch {

// Watches from any frame. Beside the v2 streams, it gets a state to start from, the states of
// repairs and the players' checksums, from those hosts that offer them.
class NativeSpectator final : public V2Spectator {
public:
  static Result<std::unique_ptr<SpectatorProtocol>> create(const SpectatorParts& parts) noexcept;

  Stream receive(Duration now) noexcept override;
  [[nodiscard]] int buffered() const noexcept override;
  [[nodiscard]] std::optional<Errand> errand() const noexcept override;
  void finish_errand(const Errand::Outcome& outcome) noexcept override;
  [[nodiscard]] std::optional<Progress> progress() const noexcept override;
  void check(const StateChecksum& own) noexcept override;

private:
  enum class Stage : std::uint8_t {
    choosing,  // Where to start. A state may be on its way.
    starting,  // The shelf has the state, for the game to load.
    playing,
    comparing,  // The next frame follows a repair. Our state may be the right one already.
    agreeing,   // The shelf has our state, which a host may have named.
    borrowing,
    repairing,  // The shelf has the right state.
  };

  enum class Verdict : std::uint8_t { pending, vouched, unvouched };

  struct Source {
    DesyncDetector detector;
    SideChannel<Watch, Notice> channel{};
    bool streams_unasked = false;
    bool misled_us = false;  // A repair of its own never came, or found no voucher.
    Frame checked = no_frame;
    Frame disputed = no_frame;  // Its last first state that another host denied.
  };

  // What the hosts can give to a spectator that has yet to start.
  struct Choices {
    Borrower::Offers offers{};
    bool any_offer = false;
    bool origin = false;
    bool zero = false;
    bool refused = false;
    bool offer_to_come = false;
    bool host_to_come = false;
  };

  explicit NativeSpectator(const SpectatorParts& parts) noexcept;

  bool wants_stream(std::size_t from, Frame start) noexcept override;
  std::optional<RejectReason> take(std::size_t from,
                                   const codec::Message& message) noexcept override;
  bool take_foreign(std::size_t from, Bytes datagram) noexcept override;
  void take_notice(std::size_t from, const Notice& notice) noexcept;
  void steer() noexcept;
  void lose_hosts_out_of_reach() noexcept;
  void tell(std::size_t host) noexcept;

  // Null unless that host is running, native, and has sent one.
  [[nodiscard]] const Notice* notice_of(std::size_t host) const noexcept;
  [[nodiscard]] bool started() const noexcept { return stage_ >= Stage::playing; }

  // In spectator_states.cpp.
  Choices survey() noexcept;
  [[nodiscard]] bool is_refused(std::size_t host) const noexcept;
  [[nodiscard]] Frame earliest_from(std::size_t host) const noexcept;
  void choose_start() noexcept;
  void start_at(Frame first) noexcept;
  void follow_repairs() noexcept;
  [[nodiscard]] bool is_believed(std::size_t host) const noexcept;
  void compare(const Errand::Outcome& own) noexcept;
  void agree(const Borrower::Offers& offers) noexcept;
  void settle() noexcept;
  [[nodiscard]] Borrower::Offer offer_of(std::size_t host, const Label& label) const noexcept;
  bool borrow(const Borrower::Offers& offers) noexcept;
  void distrust(std::size_t host, const Borrower::Offer& offer, StateFault fault) noexcept;
  [[nodiscard]] Verdict verdict_on(const Label& label, std::size_t lender) const noexcept;
  [[nodiscard]] Verdict word_of(std::size_t host, const Label& label) const noexcept;

  bool live_;
  bool needs_voucher_;
  bool hosts_repair_;
  Frame checksum_interval_;
  Duration load_timeout_;
  std::span<Source> sources_;  // By host.
  Shelf shelf_;
  Borrower borrower_;

  Stage stage_ = Stage::choosing;
  std::optional<Duration> answered_at_;  // By the first host.
  bool from_origin_ = false;
  Frame doubted_ = no_frame;
  Frame settled_ = no_frame;
  std::optional<Frame> next_repair_;
  std::optional<std::size_t> lent_by_;  // The state on the shelf, unless it is our own.
  std::uint64_t repairs_ = 0;
  std::optional<StateChecksum> fresh_checksum_;

  Borrower::Phase phase_ = Borrower::Phase::idle;  // As last seen.
  Duration phase_since_{};
  Duration borrowed_at_{};
  Duration fetched_for_{};
};

}  // namespace rollback::detail::watch
