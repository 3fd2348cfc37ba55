#include "sockets/quic/failures.hpp"

#include "src/basics/printable.hpp"

namespace rollback::detail::quic {

Error explain_alert(std::uint64_t alert, bool sent_by_us, const Fingerprint& ours) noexcept {
  switch (alert) {
    case GNUTLS_A_BAD_CERTIFICATE:
    case GNUTLS_A_UNSUPPORTED_CERTIFICATE:
    case GNUTLS_A_CERTIFICATE_REVOKED:
    case GNUTLS_A_CERTIFICATE_EXPIRED:
    case GNUTLS_A_CERTIFICATE_UNKNOWN:
    case GNUTLS_A_UNKNOWN_CA:
    case GNUTLS_A_ACCESS_DENIED:
    case GNUTLS_A_DECRYPT_ERROR:
    case GNUTLS_A_CERTIFICATE_REQUIRED:
      return sent_by_us ? Error(ErrorCode::invalid_key,
                                "it showed no certificate, or does not hold its key")
                        : Error(ErrorCode::invalid_key, "it refused our key, whose fingerprint is ",
                                FingerprintText(ours));
    case GNUTLS_A_NO_APPLICATION_PROTOCOL:
      return Error(ErrorCode::other_version, "it does not speak the application protocol (ALPN) \"",
                   protocol_name, "\"");
    default:
      return Error(ErrorCode::other_version, "TLS failed ", sent_by_us ? "here" : "there",
                   ", with alert ", alert);
  }
}

Error explain_close(const ngtcp2_ccerr& close, const Fingerprint& ours) noexcept {
  const bool by_transport = close.type == NGTCP2_CCERR_TYPE_TRANSPORT;
  constexpr std::uint64_t alert_bits = 0xFF;
  if (by_transport && (close.error_code & ~alert_bits) == NGTCP2_CRYPTO_ERROR) {
    return explain_alert(close.error_code & alert_bits, false, ours);
  }
  if (close.error_code == NGTCP2_NO_ERROR) {
    return Error(ErrorCode::invalid_state, "it closed the connection");
  }
  const std::string_view reason(reinterpret_cast<const char*>(close.reason), close.reasonlen);
  return Error(ErrorCode::invalid_state, "it closed the connection with ",
               by_transport ? "QUIC" : "application", " error ", close.error_code, " ",
               Quoted::start_of(reason));
}

Error explain_status(int status) noexcept {
  switch (status) {
    case NGTCP2_ERR_IDLE_CLOSE:
      return Error(ErrorCode::no_answer, "nothing came from it for the whole QuicConfig::timeout");
    case NGTCP2_ERR_HANDSHAKE_TIMEOUT:
      return Error(ErrorCode::no_answer,
                   "it did not answer, or did not finish the handshake in 5 s");
    case NGTCP2_ERR_RECV_VERSION_NEGOTIATION:
      return Error(ErrorCode::other_version, "it does not speak version 1 of QUIC");
    case NGTCP2_ERR_NOMEM:
      return Error(ErrorCode::out_of_memory, "the connection ran out of memory");
    default:
      return Error(ErrorCode::system_error, "the connection broke with ", ngtcp2_strerror(status));
  }
}

}  // namespace rollback::detail::quic
