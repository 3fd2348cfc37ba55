#pragma once

#include <optional>

#include "sockets/quic/endpoint.hpp"

namespace rollback::detail::quic {

// The first packet of a caller who has shown that it receives at its address.
struct ProvenCall {
  ngtcp2_pkt_hd header;
  ngtcp2_cid first_id;  // What it called us before our Retry.
};

// Answers packets that belong to no connection. It remembers nothing about their senders, and each
// answer is smaller than its cause: RFC 9000, section 8.1.2.
class Gate {
public:
  explicit Gate(Endpoint& endpoint) noexcept : endpoint_(&endpoint) {}

  std::optional<ProvenCall> take(const Address& from, Bytes packet) const noexcept;
  void offer_our_version(const Address& to, const ngtcp2_version_cid& ids) const noexcept;

private:
  void challenge(const Address& to, const ngtcp2_pkt_hd& header) const noexcept;

  Endpoint* endpoint_;
  Secret secret_ = random_secret();
};

}  // namespace rollback::detail::quic
