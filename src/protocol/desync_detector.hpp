#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "src/protocol/peer_port.hpp"

namespace rollback::detail {

// Of the state before `frame`.
struct StateChecksum {
  Checksum checksum{};
  Frame frame = no_frame;
};

// Compares our checksums with one peer's: each pair once, whichever half comes first.
class DesyncDetector {
public:
  // How often the first disputed checksum is sent again, so that both ends name the same frame.
  static constexpr int dispute_repeats = 3;

  explicit DesyncDetector(Frame interval) noexcept : interval_(interval) {}

  // For a state of ours that is final.
  void add_own(const StateChecksum& report, PeerPort& port) noexcept;

  // `newest_sent` is our newest input that has left; the peer cannot have confirmed a later frame.
  [[nodiscard]] std::optional<RejectReason> check_peers(Frame frame,
                                                        Frame newest_sent) const noexcept;
  void add_peers(const StateChecksum& report, PeerPort& port) noexcept;

  // For the states that the two began in. If those differed and so does the first pair, the event
  // names frame 0.
  void add_own_origin(const Checksum& checksum) noexcept { origin_.own = checksum; }
  void add_peers_origin(const Checksum& checksum) noexcept { origin_.peers = checksum; }

  // Ours, for as long as the peer may need it.
  [[nodiscard]] std::optional<Checksum> origin_to_send() const noexcept { return origin_.own; }

  // The newest frame whose checksums differed.
  [[nodiscard]] Frame newest_mismatch() const noexcept { return newest_mismatch_; }

  // Our newest checksum up to frame `last`, while it is remembered.
  [[nodiscard]] std::optional<StateChecksum> own_through(Frame last) const noexcept;

  // Whether the peer's half of that one has yet to arrive.
  [[nodiscard]] bool awaits_peer(Frame last) const noexcept;

  // Ours for the first frame that differed. Send it before a goodbye too, since many games leave as
  // soon as they see a desync.
  [[nodiscard]] const std::optional<StateChecksum>& dispute() const noexcept { return dispute_; }

  // Called now and then. The same, for the first few calls after a dispute.
  std::optional<StateChecksum> dispute_to_repeat() noexcept;

private:
  struct Pair {
    Frame frame = no_frame;
    std::optional<Checksum> own{};
    std::optional<Checksum> peers{};
  };

  [[nodiscard]] std::size_t place_of(Frame frame) const noexcept;
  void add(const StateChecksum& report, std::optional<Checksum> Pair::* half,
           PeerPort& port) noexcept;

  Frame interval_;
  int repeats_left_ = 0;
  Frame newest_mismatch_ = no_frame;
  Pair origin_{.frame = 0};
  std::optional<StateChecksum> dispute_;
  // Enough for a checksum on every frame with the largest window and delay.
  std::array<Pair, 128> pairs_{};
};

}  // namespace rollback::detail
