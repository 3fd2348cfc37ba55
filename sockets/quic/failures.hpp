#pragma once

#include <ngtcp2/ngtcp2.h>

#include "sockets/quic/credentials.hpp"

// Why a connection ended, in words. "It" is the other end.
namespace rollback::detail::quic {

// A TLS alert, which we sent or got.
Error explain_alert(std::uint64_t alert, bool sent_by_us, const Fingerprint& ours) noexcept;

// The other end's CONNECTION_CLOSE.
Error explain_close(const ngtcp2_ccerr& close, const Fingerprint& ours) noexcept;

// Any other error of ngtcp2.
Error explain_status(int status) noexcept;

}  // namespace rollback::detail::quic
