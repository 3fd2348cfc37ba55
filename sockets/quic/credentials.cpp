#include "sockets/quic/credentials.hpp"

#include <algorithm>
#include <ctime>

#include <gnutls/abstract.h>
#include <ngtcp2/ngtcp2_crypto_gnutls.h>

#include "src/basics/checks.hpp"
#include "src/basics/pasted_text.hpp"

namespace rollback::detail::quic {
namespace {

// RFC 9001 forbids older versions, the compatibility mode, and ciphers without header protection.
constexpr const char* priorities =
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM:+CHACHA20-POLY1305:+AES-256-GCM:"
    "-GROUP-ALL:+GROUP-X25519:+GROUP-SECP256R1:+GROUP-SECP384R1:%DISABLE_TLS13_COMPAT_MODE";

constexpr std::size_t largest_pem = 1U << 20U;

// GnuTLS reads through pointers that are not const.
gnutls_datum_t datum_of(Bytes bytes) noexcept {
  return {const_cast<unsigned char*>(raw_const(bytes)), static_cast<unsigned>(bytes.size())};
}

template <class Handle, auto Release>
bool make(Owned<Handle, Release>& owner, int (*init)(Handle*)) noexcept {
  Handle handle = nullptr;
  if (init(&handle) < 0) {
    return false;
  }
  owner.reset(handle);
  return true;
}

Error tls_refused(std::string_view what) noexcept {
  return Error(ErrorCode::system_error, "GnuTLS could not ", what);
}

Certificate read_certificate(const gnutls_datum_t& der) noexcept {
  Certificate certificate;
  const bool read = make(certificate, gnutls_x509_crt_init) &&
                    gnutls_x509_crt_import(certificate.get(), &der, GNUTLS_X509_FMT_DER) >= 0;
  return read ? std::move(certificate) : nullptr;
}

std::optional<Fingerprint> fingerprint_in(const Certificate& certificate) noexcept {
  Owned<gnutls_pubkey_t, gnutls_pubkey_deinit> key;
  gnutls_datum_t der{};
  if (certificate == nullptr || !make(key, gnutls_pubkey_init) ||
      gnutls_pubkey_import_x509(key.get(), certificate.get(), 0) < 0 ||
      gnutls_pubkey_export2(key.get(), GNUTLS_X509_FMT_DER, &der) < 0) {
    return std::nullopt;
  }
  const Fingerprint fingerprint = sha256({std::as_bytes(std::span(der.data, der.size))});
  gnutls_free(der.data);
  return fingerprint;
}

Bytes signing_half(const PublicKey& key) noexcept {
  return key.bytes().last(crypto_sign_PUBLICKEYBYTES);
}

}  // namespace

FingerprintText::FingerprintText(const Fingerprint& fingerprint) noexcept {
  sodium_bin2hex(digits_.data(), digits_.size(), raw_const(fingerprint), fingerprint.size());
}

Fingerprint fingerprint_of(const PublicKey& key) noexcept {
  // What comes before an Ed25519 key in its SubjectPublicKeyInfo: RFC 8410, section 4.
  constexpr std::array<std::uint8_t, 12> header{0x30, 0x2A, 0x30, 0x05, 0x06, 0x03,
                                                0x2B, 0x65, 0x70, 0x03, 0x21, 0x00};
  return sha256({std::as_bytes(std::span(header)), signing_half(key)});
}

Result<Fingerprint> parse_fingerprint(std::string_view text) noexcept {
  std::array<char, 128> buffer{};
  const PastedText pasted = read_pasted(text, Spaces::are_wraps, buffer);
  Fingerprint fingerprint{};
  std::size_t size = 0;
  if (pasted.length > buffer.size() ||
      sodium_hex2bin(raw(fingerprint), fingerprint.size(), pasted.text.data(), pasted.text.size(),
                     ":", &size, nullptr) != 0 ||
      size != fingerprint.size()) {
    return Error(
        ErrorCode::invalid_key,
        "QuicPeer::fingerprint must be 64 hex digits, as QuicSocket::fingerprint gives them");
  }
  return fingerprint;
}

Result<ShownCertificate> ShownCertificate::of(gnutls_session_t session, bool is_server) noexcept {
  ShownCertificate shown;
  shown.session_ = session;
  shown.is_server_ = is_server;
  unsigned count = 0;
  const gnutls_datum_t* chain = gnutls_certificate_get_peers(session, &count);
  if (chain != nullptr && count > 0) {
    shown.certificate_ = read_certificate(*chain);
  }
  const std::optional<Fingerprint> fingerprint = fingerprint_in(shown.certificate_);
  if (!fingerprint) {
    return Error(ErrorCode::invalid_key, "it showed no certificate that can be read");
  }
  shown.fingerprint_ = *fingerprint;
  return shown;
}

bool ShownCertificate::has_name(const char* name) const noexcept {
  return gnutls_x509_crt_check_hostname2(certificate_.get(), name,
                                         GNUTLS_VERIFY_DO_NOT_ALLOW_WILDCARDS) != 0;
}

Result<void> ShownCertificate::check_chain() const noexcept {
  const std::string_view use = is_server_ ? GNUTLS_KP_TLS_WWW_SERVER : GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st purpose{GNUTLS_DT_KEY_PURPOSE_OID, datum_of(bytes_of(use)).data, 0};
  unsigned status = 0;
  if (gnutls_certificate_verify_peers(session_, &purpose, 1, &status) < 0) {
    return Error(ErrorCode::invalid_key, "its chain of certificates cannot be read");
  }
  if (status == 0) {
    return {};
  }
  if ((status & (GNUTLS_CERT_EXPIRED | GNUTLS_CERT_NOT_ACTIVATED)) != 0) {
    return Error(ErrorCode::invalid_key,
                 "its certificate has expired or is not valid yet, by this machine's date");
  }
  if ((status & GNUTLS_CERT_PURPOSE_MISMATCH) != 0) {
    return Error(ErrorCode::invalid_key, "its certificate is not for a TLS ",
                 is_server_ ? "server" : "client");
  }
  return Error(ErrorCode::invalid_key,
               "none of QuicConfig::authorities vouches for its certificate");
}

Result<void> Credentials::load(const QuicConfig& config) noexcept {
  const bool has_pem = !config.certificate.empty() || !config.private_key.empty();
  if ((config.identity != nullptr) == has_pem) {
    return Error(ErrorCode::invalid_config,
                 "give either QuicConfig::identity, or certificate and private_key");
  }
  if (Result<void> sized = first_error({
          check_range("the size of QuicConfig::certificate", config.certificate.size(), 0,
                      largest_pem),
          check_range("the size of QuicConfig::private_key", config.private_key.size(), 0,
                      largest_pem),
          check_range("the size of QuicConfig::authorities", config.authorities.size(), 0,
                      largest_pem),
      });
      !sized) {
    return sized;
  }
  const auto init_priority = [](gnutls_priority_t* priority) {
    return gnutls_priority_init(priority, priorities, nullptr);
  };
  if (!make(credentials_, gnutls_certificate_allocate_credentials) ||
      !make(priority_, +init_priority)) {
    return tls_refused("set up TLS 1.3");
  }
  if (Result<void> loaded = has_pem ? load_certificate(config) : load_identity(*config.identity);
      !loaded) {
    return loaded;
  }

  has_authorities_ = !config.authorities.empty();
  const gnutls_datum_t authorities = datum_of(bytes_of(config.authorities));
  if (has_authorities_ && gnutls_certificate_set_x509_trust_mem(credentials_.get(), &authorities,
                                                                GNUTLS_X509_FMT_PEM) <= 0) {
    return Error(ErrorCode::invalid_key, "QuicConfig::authorities holds no PEM certificate");
  }
  return {};
}

// TLS wants a certificate. It only carries the key, so nothing else in it matters.
Result<void> Credentials::load_identity(const Identity& identity) noexcept {
  const Secret seed = derive(identity, Subkey::identity_signing);
  const gnutls_datum_t secret = datum_of(seed.bytes);
  const gnutls_datum_t public_half = datum_of(signing_half(identity.public_key()));
  Owned<gnutls_x509_privkey_t, gnutls_x509_privkey_deinit> key;
  Certificate owner;
  if (!make(key, gnutls_x509_privkey_init) || !make(owner, gnutls_x509_crt_init)) {
    return tls_refused("get memory");
  }
  gnutls_x509_crt_t certificate = owner.get();
  const std::uint8_t serial = 1;
  constexpr std::time_t never = -1;
  if (gnutls_x509_privkey_import_ecc_raw(key.get(), GNUTLS_ECC_CURVE_ED25519, &public_half, nullptr,
                                         &secret) < 0 ||
      gnutls_x509_crt_set_version(certificate, 3) < 0 ||
      gnutls_x509_crt_set_serial(certificate, &serial, 1) < 0 ||
      gnutls_x509_crt_set_dn(certificate, "CN=rollback", nullptr) < 0 ||
      gnutls_x509_crt_set_activation_time(certificate, 0) < 0 ||
      gnutls_x509_crt_set_expiration_time(certificate, never) < 0 ||
      gnutls_x509_crt_set_key(certificate, key.get()) < 0 ||
      gnutls_x509_crt_sign2(certificate, certificate, key.get(), GNUTLS_DIG_SHA512, 0) < 0 ||
      gnutls_certificate_set_x509_key(credentials_.get(), &certificate, 1, key.get()) < 0) {
    return tls_refused("make an Ed25519 certificate for QuicConfig::identity");
  }
  fingerprint_ = fingerprint_of(identity.public_key());
  return {};
}

Result<void> Credentials::load_certificate(const QuicConfig& config) noexcept {
  const gnutls_datum_t chain = datum_of(bytes_of(config.certificate));
  const gnutls_datum_t key = datum_of(bytes_of(config.private_key));
  if (chain.size == 0 || key.size == 0) {
    return Error(ErrorCode::invalid_config, "QuicConfig::certificate and private_key go together");
  }
  const int status =
      gnutls_certificate_set_x509_key_mem(credentials_.get(), &chain, &key, GNUTLS_X509_FMT_PEM);
  if (status < 0) {
    return Error(ErrorCode::invalid_key,
                 "QuicConfig::certificate and private_key must be a matching pair in PEM: ",
                 gnutls_strerror(status));
  }
  gnutls_datum_t der{};
  const std::optional<Fingerprint> fingerprint =
      gnutls_certificate_get_crt_raw(credentials_.get(), 0, 0, &der) >= 0
          ? fingerprint_in(read_certificate(der))
          : std::nullopt;
  if (!fingerprint) {
    return tls_refused("read the key of QuicConfig::certificate");
  }
  fingerprint_ = *fingerprint;
  return {};
}

TlsSession Credentials::start_session(bool as_server, std::string_view server_name) const noexcept {
  const unsigned role = as_server ? GNUTLS_SERVER : GNUTLS_CLIENT | GNUTLS_FORCE_CLIENT_CERT;
  gnutls_session_t session = nullptr;
  if (gnutls_init(&session, role | GNUTLS_NO_TICKETS | GNUTLS_NO_END_OF_EARLY_DATA) < 0) {
    return nullptr;
  }
  TlsSession owner(session);
  // Its own timeout runs on the real time, and ours on the socket's clock.
  gnutls_handshake_set_timeout(session, 0);
  if (as_server) {
    gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
    // Or a client would hold back a pinned certificate, which none of our authorities has signed.
    gnutls_certificate_send_x509_rdn_sequence(session, 1);
  }
  const gnutls_datum_t protocol = datum_of(bytes_of(protocol_name));
  const bool ready =
      (as_server ? ngtcp2_crypto_gnutls_configure_server_session(session)
                 : ngtcp2_crypto_gnutls_configure_client_session(session)) == 0 &&
      gnutls_priority_set(session, priority_.get()) >= 0 &&
      gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials_.get()) >= 0 &&
      gnutls_alpn_set_protocols(session, &protocol, 1, GNUTLS_ALPN_MANDATORY) >= 0 &&
      (server_name.empty() || gnutls_server_name_set(session, GNUTLS_NAME_DNS, server_name.data(),
                                                     server_name.size()) >= 0);
  return ready ? std::move(owner) : nullptr;
}

bool has_agreed_protocol(gnutls_session_t session) noexcept {
  gnutls_datum_t agreed{};
  return gnutls_alpn_get_selected_protocol(session, &agreed) >= 0 &&
         std::ranges::equal(std::as_bytes(std::span(agreed.data, agreed.size)),
                            bytes_of(protocol_name));
}

}  // namespace rollback::detail::quic
