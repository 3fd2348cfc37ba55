#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "src/protocol/match_protocol.hpp"
#include "src/protocol/v2/departures.hpp"
#include "src/protocol/v2/link/inbox.hpp"
#include "src/protocol/v2/machines.hpp"
#include "src/protocol/v2/mesh/mesh.hpp"
#include "src/protocol/v2/own_rows.hpp"

namespace rollback::detail {

// A match in protocol v2. It hands each message to a link, the input history or the mesh.
class V2Match final : public MatchProtocol, private Inbox {
public:
  explicit V2Match(const MatchParts& parts) noexcept;
  ~V2Match() override;

  // For a match that began by offering another protocol, before anything else.
  void take_over(std::size_t machine, const BegunHandshake& begun, Duration now) noexcept;

  using Inbox::sink;

  [[nodiscard]] std::optional<Protocol> kind() const noexcept override { return Protocol::v2; }
  [[nodiscard]] Majority majority() const noexcept override { return Majority::unknown; }

  void receive(Duration now) noexcept override;
  Horizon send(Frame newest) noexcept override;
  void resend() noexcept override;
  void send_checksum(Frame frame, const Checksum& checksum) noexcept override;

  void kick(std::size_t machine) noexcept override { departures_.kick(machine); }
  void drop_stalled(std::size_t machine) noexcept override;
  void ban(std::size_t machine) noexcept override { machines_.ban(machine); }
  void leave(Duration now) noexcept override;

  void end_after(Frame last) noexcept override { last_frame_ = last; }
  bool deliver_last(std::optional<Frame> compared) noexcept override;
  void close(EndReason reason) noexcept override;

  [[nodiscard]] std::optional<Errand> errand() noexcept override;
  void finish_errand(const Errand::Outcome& outcome) noexcept override;
  [[nodiscard]] std::optional<Progress> progress() const noexcept override { return std::nullopt; }
  void align_join(int /*frames*/) noexcept override {}

  Result<void> hold(Hold request, Frame frame) noexcept override;
  [[nodiscard]] Duration pause_time_left() const noexcept override { return {}; }
  [[nodiscard]] bool held() const noexcept override { return false; }
  [[nodiscard]] bool congested() const noexcept override;

  [[nodiscard]] SlotSet members() const noexcept override { return mesh_.live(); }
  [[nodiscard]] SlotSet playing() const noexcept override { return machines_.playing(); }
  [[nodiscard]] std::optional<Blame> blame() const noexcept override;
  [[nodiscard]] Leads leads() const noexcept override;
  [[nodiscard]] std::optional<int> advise_delay(int tolerated_rollback) const noexcept override;
  [[nodiscard]] PeerStats stats(std::size_t machine) const noexcept override {
    return machines_[machine].link.stats();
  }

private:
  enum class Stage : std::uint8_t { connecting, joining, playing, closed };

  std::optional<RejectReason> take(std::size_t from,
                                   const codec::Message& message) noexcept override;
  std::optional<RejectReason> take_input(std::size_t from,
                                         const codec::Input& input) noexcept override;
  bool accepts_first_input(std::size_t from, const codec::Input& input) noexcept;

  void follow_changes() noexcept;
  void start_if_connected() noexcept;
  void check_link(std::size_t machine) noexcept;
  void run_mesh() noexcept;
  void check_join_deadline() noexcept;
  [[nodiscard]] bool admitted() const noexcept;
  void enter() noexcept;

  InputHistory& inputs_;
  const Roster& roster_;
  int fps_;
  int window_;
  bool hot_join_;
  Stage stage_;
  Frame last_frame_ = Gossip::unbounded;
  std::optional<Frame> awaited_ack_;  // At the end.
  std::optional<Duration> joining_since_;

  LinkContext context_;
  OwnRows own_rows_;
  Machines machines_;
  Mesh mesh_;
  Departures departures_;
};

}  // namespace rollback::detail
