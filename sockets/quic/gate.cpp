#include "sockets/quic/gate.hpp"

#include <ngtcp2/ngtcp2_crypto.h>

#include "sockets/quic/paths.hpp"

namespace rollback::detail::quic {

std::optional<ProvenCall> Gate::take(const Address& from, Bytes packet) const noexcept {
  ProvenCall call{};
  const ngtcp2_pkt_hd& header = call.header;
  if (ngtcp2_accept(&call.header, raw_const(packet), packet.size()) != 0) {
    ++endpoint_->stats.stray;
    return std::nullopt;
  }
  if (header.tokenlen == 0 || header.token[0] != NGTCP2_CRYPTO_TOKEN_MAGIC_RETRY) {
    challenge(from, header);
    return std::nullopt;
  }
  Path path(from);
  const ngtcp2_addr& remote = path.get()->remote;
  if (ngtcp2_crypto_verify_retry_token(
          &call.first_id, header.token, header.tokenlen, raw_const(secret_.bytes),
          secret_.bytes.size(), header.version, remote.addr, remote.addrlen, &header.dcid,
          nanoseconds_of(handshake_timeout), endpoint_->timestamp()) == 0) {
    return call;
  }
  // A caller takes only one Retry, so it has to start again.
  ++endpoint_->stats.stray;
  PacketBuffer reply;
  endpoint_->send(
      from, reply,
      ngtcp2_crypto_write_connection_close(reply.data(), reply.size(), header.version, &header.scid,
                                           &header.dcid, NGTCP2_INVALID_TOKEN, nullptr, 0));
  return std::nullopt;
}

void Gate::challenge(const Address& to, const ngtcp2_pkt_hd& header) const noexcept {
  ++endpoint_->stats.challenges;
  const ngtcp2_cid id = random_id();
  Path path(to);
  const ngtcp2_addr& remote = path.get()->remote;
  std::array<std::uint8_t, NGTCP2_CRYPTO_MAX_RETRY_TOKENLEN> token{};
  const ngtcp2_ssize token_size = ngtcp2_crypto_generate_retry_token(
      token.data(), raw_const(secret_.bytes), secret_.bytes.size(), header.version, remote.addr,
      remote.addrlen, &id, &header.dcid, endpoint_->timestamp());
  if (token_size > 0) {
    PacketBuffer reply;
    endpoint_->send(to, reply,
                    ngtcp2_crypto_write_retry(reply.data(), reply.size(), header.version,
                                              &header.scid, &id, &header.dcid, token.data(),
                                              static_cast<std::size_t>(token_size)));
  }
}

void Gate::offer_our_version(const Address& to, const ngtcp2_version_cid& ids) const noexcept {
  const std::uint32_t version = NGTCP2_PROTO_VER_V1;
  PacketBuffer reply;
  endpoint_->send(
      to, reply,
      ngtcp2_pkt_write_version_negotiation(reply.data(), reply.size(), 0, ids.scid, ids.scidlen,
                                           ids.dcid, ids.dcidlen, &version, 1));
}

}  // namespace rollback::detail::quic
