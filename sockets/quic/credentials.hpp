#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

#include <gnutls/gnutls.h>
#include <gnutls/x509.h>

#include <rollback/quic_socket.hpp>

#include "src/crypto/primitives.hpp"

// Who we are in TLS, and how a peer's certificate is read.
namespace rollback::detail::quic {

// Owns a handle of a C library.
template <auto Release>
struct Releaser {
  void operator()(auto* handle) const noexcept { Release(handle); }
};
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using TlsSession = Owned<gnutls_session_t, gnutls_deinit>;
using Certificate = Owned<gnutls_x509_crt_t, gnutls_x509_crt_deinit>;

// The SHA-256 of a public key's DER SubjectPublicKeyInfo.
using Fingerprint = Digest;

class FingerprintText {
public:
  explicit FingerprintText(const Fingerprint& fingerprint = {}) noexcept;
  operator std::string_view() const noexcept { return {digits_.data(), digits_.size() - 1}; }

private:
  std::array<char, 65> digits_{};
};

Fingerprint fingerprint_of(const PublicKey& key) noexcept;
Result<Fingerprint> parse_fingerprint(std::string_view text) noexcept;

// What the other end of a handshake has shown. TLS checks that it holds the private key.
class ShownCertificate {
public:
  static Result<ShownCertificate> of(gnutls_session_t session, bool is_server) noexcept;

  [[nodiscard]] const Fingerprint& fingerprint() const noexcept { return fingerprint_; }
  [[nodiscard]] bool has_name(const char* name) const noexcept;

  // Whether one of our authorities vouches for it now, and for this use.
  [[nodiscard]] Result<void> check_chain() const noexcept;

private:
  ShownCertificate() noexcept = default;

  gnutls_session_t session_ = nullptr;
  bool is_server_ = false;
  Certificate certificate_;
  Fingerprint fingerprint_{};
};

class Credentials {
public:
  Result<void> load(const QuicConfig& config) noexcept;

  [[nodiscard]] const Fingerprint& fingerprint() const noexcept { return fingerprint_; }
  [[nodiscard]] bool has_authorities() const noexcept { return has_authorities_; }

  // A session that demands a certificate of the other end. `server_name` may be empty.
  [[nodiscard]] TlsSession start_session(bool as_server,
                                         std::string_view server_name) const noexcept;

private:
  Result<void> load_identity(const Identity& identity) noexcept;
  Result<void> load_certificate(const QuicConfig& config) noexcept;

  Owned<gnutls_certificate_credentials_t, gnutls_certificate_free_credentials> credentials_;
  Owned<gnutls_priority_t, gnutls_priority_deinit> priority_;
  Fingerprint fingerprint_{};
  bool has_authorities_ = false;
};

// The application protocol (ALPN) that both ends must name.
inline constexpr std::string_view protocol_name = "rollback";

[[nodiscard]] bool has_agreed_protocol(gnutls_session_t session) noexcept;

}  // namespace rollback::detail::quic
