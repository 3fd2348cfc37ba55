#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "src/protocol/spectator_protocol.hpp"
#include "src/protocol/v2/link/inbox.hpp"
#include "src/protocol/v2/spectate/early_inputs.hpp"
#include "src/protocol/v2/spectate/stream_merger.hpp"

namespace rollback::detail {

// Watching in protocol v2: a link to each host, and their streams merged into one.
class V2Spectator : public SpectatorProtocol, protected Inbox {
public:
  static Result<std::unique_ptr<SpectatorProtocol>> create(const SpectatorParts& parts) noexcept;
  static Result<void> check_hosts(const SpectatorParts& parts) noexcept;
  ~V2Spectator() override;

  Stream receive(Duration now) noexcept override;
  [[nodiscard]] int buffered() const noexcept override { return merger_.buffered(); }
  std::span<const Input> take_frame() noexcept override;
  void close(EndReason reason) noexcept override;
  [[nodiscard]] std::optional<PeerStats> stats(const Address& host) const noexcept override;

protected:
  struct Host {
    Link link;
    EarlyInputs early;
    HostClaims claims{};
    Frame first = 0;  // Where its stream is expected to start.
    bool lost = false;
    std::optional<Frame> last_frame{};  // Once it has said that the match is finished.
    Duration finished_at{};
  };

  explicit V2Spectator(const SpectatorParts& parts) noexcept;

  // Whether an Input from frame `start` may begin that host's stream.
  virtual bool wants_stream(std::size_t /*from*/, Frame /*start*/) noexcept { return true; }

  std::optional<RejectReason> take(std::size_t from,
                                   const codec::Message& message) noexcept override;
  void lose(Host& host, EndReason reason) noexcept;

  LinkContext& context() noexcept { return context_; }
  [[nodiscard]] Duration now() const noexcept { return context_.now; }
  StreamMerger& merger() noexcept { return merger_; }
  [[nodiscard]] const StreamMerger& merger() const noexcept { return merger_; }
  [[nodiscard]] std::span<Host> hosts() const noexcept { return hosts_; }
  [[nodiscard]] const Stream& stream() const noexcept { return stream_; }

private:
  std::optional<RejectReason> take_input(std::size_t from,
                                         const codec::Input& input) noexcept override;
  std::optional<RejectReason> take_rows(Host& host, const codec::Input& input) noexcept;
  void check_host(Host& host) noexcept;

  LinkContext context_;
  StreamMerger merger_;
  RowRing no_rows_;
  std::span<Host> hosts_;
  Stream stream_;
  std::optional<EndReason> last_loss_;
  std::array<Input, limits::max_players> inputs_{};
};

}  // namespace rollback::detail
