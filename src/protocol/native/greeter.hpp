#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codec/v2/messages.hpp"
#include "src/protocol/native/group.hpp"
#include "src/protocol/v2/link/handshake.hpp"

namespace rollback::detail::native {

// The handshake. Its request is protocol v2's, with a token that offers the native protocol. A
// machine that has the protocol answers with a Hello, and any other with a SyncReply. So the answer
// itself makes the choice, whichever datagrams are lost.
class Greeter {
public:
  Greeter(const MatchParts& parts, Group& group, bool may_fall_back) noexcept;

  // Until it is certain that the match is native.
  [[nodiscard]] bool may_fall_back() const noexcept;

  // Sends the requests that are due. Returns whether any connection is still greeting.
  bool send_requests() noexcept;

  std::optional<RejectReason> take_request(std::size_t machine, std::uint32_t conn_id,
                                           const codec::SyncRequest& request) noexcept;
  std::optional<RejectReason> take_hello(std::size_t machine, std::uint32_t conn_id,
                                         const wire::Hello& hello) noexcept;

  // From a machine that has only v2, when that will not do.
  std::optional<RejectReason> refuse_reply(std::size_t machine, std::uint32_t conn_id,
                                           const codec::SyncReply& reply) noexcept;

  // A machine that would join has bound its end, and needs us to bind ours.
  void note_caller(std::size_t machine, std::uint32_t conn_id) noexcept;

  [[nodiscard]] bool issued(std::size_t machine, std::uint32_t token) const noexcept {
    return token == wire::offer_token(group_.connections[machine].port.conn_id());
  }

  // For protocol v2 to go on with: the handshake so far, and the settings that a Hello brought.
  [[nodiscard]] BegunHandshake begun(std::size_t machine) const noexcept;
  [[nodiscard]] bool requires_native(std::size_t machine) const noexcept {
    return requires_native_.contains(machine);
  }

private:
  struct Greeting {
    std::uint32_t own_id = 0;  // The rest is about this id.
    std::optional<Duration> first_request_at;
    Duration last_request_at{};
    bool retried_early = false;
    std::uint32_t caller_id = 0;  // Of the newest request.
    Duration called_at{};
    int answers = 0;  // At that time.
  };

  Greeting& greeting(std::size_t machine) noexcept;
  [[nodiscard]] wire::Regard regard(std::size_t machine) const noexcept;
  [[nodiscard]] bool is_vacant(std::size_t machine) const noexcept;
  [[nodiscard]] bool may_be_misbound(std::size_t machine) const noexcept;
  [[nodiscard]] bool suits(std::size_t machine, const wire::Hello& hello) const noexcept;
  [[nodiscard]] std::optional<Mismatch> compare(std::size_t machine,
                                                const wire::Hello& hello) const noexcept;
  void request_after(Duration gap, std::size_t machine) noexcept;
  void answer(std::size_t machine, std::uint32_t conn_id, std::uint32_t token) noexcept;
  std::optional<RejectReason> refuse(std::size_t machine, std::uint32_t conn_id,
                                     Event event) noexcept;

  template <class Message>
  void send_v2(std::size_t machine, const Message& message) noexcept;

  Group& group_;
  bool offers_v2_;
  bool serves_joins_;
  codec::Settings settings_;
  std::uint64_t neutral_digest_ = 0;
  std::uint64_t owners_ = 0;
  std::uint16_t max_repairs_;
  std::uint32_t pause_budget_;
  std::uint8_t starting_player_;
  std::uint32_t rate_;
  std::uint32_t memory_size_;
  bool memory_portable_;
  ContentId content_id_;
  SlotSet requires_native_;
  bool met_native_match_ = false;
  ByMachine<Greeting> greetings_{};
};

}  // namespace rollback::detail::native
