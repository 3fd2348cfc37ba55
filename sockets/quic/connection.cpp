#include "sockets/quic/connection.hpp"

#include <algorithm>
#include <utility>

#include "sockets/quic/failures.hpp"
#include "sockets/quic/paths.hpp"
#include "src/basics/assert.hpp"

namespace rollback::detail::quic {
namespace {

constexpr Duration closing_time = std::chrono::seconds(1);
constexpr Duration longest_keepalive = std::chrono::seconds(1);
constexpr std::size_t max_handshake_bytes = 32768;
constexpr std::size_t largest_received_packet = 1500;
constexpr std::size_t smallest_useful_datagram = 64;
constexpr int max_packets_a_pump = 16;
constexpr int loss_memory = 256;

ngtcp2_settings settings_for(const Endpoint& endpoint, const ProvenCall* call) noexcept {
  ngtcp2_settings settings;
  ngtcp2_settings_default(&settings);
  settings.initial_ts = endpoint.timestamp();
  // CUBIC takes wifi's random loss for congestion, and shrinks the window below what a match needs.
  settings.cc_algo = NGTCP2_CC_ALGO_BBR;
  // With the default, a lost first packet costs a second.
  settings.initial_rtt = 100 * NGTCP2_MILLISECONDS;
  // This leaves path MTU discovery nothing to find. With `no_pmtud`, ngtcp2 1.11 fails an assertion
  // when a peer returns to its old address.
  settings.max_tx_udp_payload_size = packet_size;
  if (call != nullptr) {
    settings.token = call->header.token;
    settings.tokenlen = call->header.tokenlen;
    settings.token_type = NGTCP2_TOKEN_TYPE_RETRY;
  }
  return settings;
}

// The defaults allow no streams.
ngtcp2_transport_params parameters_for(const Endpoint& endpoint, const ProvenCall* call) noexcept {
  ngtcp2_transport_params parameters;
  ngtcp2_transport_params_default(&parameters);
  parameters.max_idle_timeout = nanoseconds_of(endpoint.timeout);
  parameters.max_udp_payload_size = largest_received_packet;
  parameters.max_datagram_frame_size = largest_received_packet;
  parameters.active_connection_id_limit = 4;
  if (call != nullptr) {
    parameters.original_dcid = call->first_id;
    parameters.original_dcid_present = 1;
    parameters.retry_scid = call->header.dcid;
    parameters.retry_scid_present = 1;
  }
  return parameters;
}

}  // namespace

// What ngtcp2 and GnuTLS call.
struct Callbacks {
  static Connection& of(void* user) noexcept { return *static_cast<Connection*>(user); }

  static ngtcp2_conn* conn_of(ngtcp2_crypto_conn_ref* reference) noexcept {
    return of(reference->user_data).conn_.get();
  }

  static int verify(gnutls_session_t session) noexcept {
    Connection& self =
        of(static_cast<ngtcp2_crypto_conn_ref*>(gnutls_session_get_ptr(session))->user_data);
    const Result<ShownCertificate> shown = ShownCertificate::of(session, self.is_our_call_);
    const Result<Peer*> peer =
        shown ? self.endpoint_.peers.identify(*shown, self.peer_) : shown.error();
    if (!peer) {
      self.failure_ = peer.error();
      return GNUTLS_E_CERTIFICATE_ERROR;
    }
    self.peer_ = *peer;
    self.peer_fingerprint_ = shown->fingerprint();
    self.is_identified_ = true;
    return 0;
  }

  static int take_tls(ngtcp2_conn* conn, ngtcp2_encryption_level level, std::uint64_t offset,
                      const std::uint8_t* data, std::size_t size, void* user) noexcept {
    // Only session tickets come after the handshake, and we never resume.
    if (level == NGTCP2_ENCRYPTION_LEVEL_1RTT) {
      return 0;
    }
    Connection& self = of(user);
    self.handshake_bytes_ += size;
    if (self.handshake_bytes_ > max_handshake_bytes) {
      self.failure_.emplace(ErrorCode::invalid_key, "its handshake is larger than ",
                            max_handshake_bytes, " bytes; it needs a smaller certificate");
      return NGTCP2_ERR_CALLBACK_FAILURE;
    }
    return ngtcp2_crypto_recv_crypto_data_cb(conn, level, offset, data, size, user);
  }

  static int confirm(ngtcp2_conn* /*conn*/, void* user) noexcept {
    of(user).is_confirmed_ = true;
    return 0;
  }

  static int take_datagram(ngtcp2_conn* conn, std::uint32_t /*flags*/, const std::uint8_t* data,
                           std::size_t size, void* user) noexcept {
    Connection& self = of(user);
    if (!self.is_identified_ || ngtcp2_conn_get_handshake_completed(conn) == 0) {
      return NGTCP2_ERR_CALLBACK_FAILURE;
    }
    Endpoint& endpoint = self.endpoint_;
    const bool is_extra = std::exchange(self.got_datagram_, true);
    if ((is_extra && endpoint.extra_datagrams_left == 0) ||
        !endpoint.inbox.push(self.peer_->id, std::as_bytes(std::span(data, size)))) {
      ++endpoint.stats.unread;
    } else if (is_extra) {
      --endpoint.extra_datagrams_left;
    }
    return 0;
  }

  template <int Lost>
  static int count_datagram(ngtcp2_conn* /*conn*/, std::uint64_t /*id*/, void* user) noexcept {
    Connection& self = of(user);
    self.loss_samples_ = std::min(self.loss_samples_ + 1, loss_memory);
    self.loss_ += (Lost - self.loss_) / self.loss_samples_;
    return 0;
  }

  static void randomize(std::uint8_t* bytes, std::size_t size,
                        const ngtcp2_rand_ctx* /*context*/) noexcept {
    fill_random(std::as_writable_bytes(std::span(bytes, size)));
  }

  // We never send a stateless reset, so its token need not be remembered.
  static int make_id(ngtcp2_conn* /*conn*/, ngtcp2_cid* id, std::uint8_t* reset_token,
                     std::size_t size, void* user) noexcept {
    *id = random_id(size);
    randomize(reset_token, NGTCP2_STATELESS_RESET_TOKENLEN, nullptr);
    return of(user).add_id(*id) ? 0 : NGTCP2_ERR_CALLBACK_FAILURE;
  }

  static int retire_id(ngtcp2_conn* /*conn*/, const ngtcp2_cid* id, void* user) noexcept {
    Connection& self = of(user);
    self.id_count_ -=
        std::ranges::remove(std::span(self.ids_).first(self.id_count_), id_at(id->data)).size();
    return 0;
  }

  static ngtcp2_callbacks table() noexcept {
    ngtcp2_callbacks all{};
    all.client_initial = ngtcp2_crypto_client_initial_cb;
    all.recv_client_initial = ngtcp2_crypto_recv_client_initial_cb;
    all.recv_retry = ngtcp2_crypto_recv_retry_cb;
    all.encrypt = ngtcp2_crypto_encrypt_cb;
    all.decrypt = ngtcp2_crypto_decrypt_cb;
    all.hp_mask = ngtcp2_crypto_hp_mask_cb;
    all.update_key = ngtcp2_crypto_update_key_cb;
    all.delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb;
    all.delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb;
    all.get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb;
    all.version_negotiation = ngtcp2_crypto_version_negotiation_cb;
    all.recv_crypto_data = take_tls;
    all.handshake_confirmed = confirm;
    all.recv_datagram = take_datagram;
    all.ack_datagram = count_datagram<0>;
    all.lost_datagram = count_datagram<1>;
    all.rand = randomize;
    all.get_new_connection_id = make_id;
    all.remove_connection_id = retire_id;
    return all;
  }
};

Connection::Connection(Endpoint& endpoint, const Address& address, Peer* called) noexcept
    : endpoint_(endpoint),
      address_(address),
      peer_(called),
      is_our_call_(called != nullptr),
      deadline_(endpoint.now + handshake_timeout),
      heard_at_(endpoint.now),
      reference_{Callbacks::conn_of, this} {}

std::unique_ptr<Connection> Connection::call(Endpoint& endpoint, const Address& to,
                                             Peer& peer) noexcept {
  std::unique_ptr<Connection> connection(new (std::nothrow) Connection(endpoint, to, &peer));
  return connection != nullptr && connection->start(nullptr) ? std::move(connection) : nullptr;
}

std::unique_ptr<Connection> Connection::answer(Endpoint& endpoint, const Address& from,
                                               const ProvenCall& call) noexcept {
  std::unique_ptr<Connection> connection(new (std::nothrow) Connection(endpoint, from, nullptr));
  return connection != nullptr && connection->start(&call) ? std::move(connection) : nullptr;
}

bool Connection::start(const ProvenCall* call) noexcept {
  tls_ = endpoint_.credentials.start_session(
      !is_our_call_, is_our_call_ ? peer_->server_name() : std::string_view());
  // A caller already uses the id from our Retry.
  const ngtcp2_cid ours = is_our_call_ ? random_id() : call->header.dcid;
  const ngtcp2_cid theirs = is_our_call_ ? random_id() : call->header.scid;
  if (tls_ == nullptr || !add_id(ours)) {
    return false;
  }
  const ngtcp2_callbacks callbacks = Callbacks::table();
  const ngtcp2_settings settings = settings_for(endpoint_, call);
  const ngtcp2_transport_params parameters = parameters_for(endpoint_, call);
  Path path(address_);
  ngtcp2_conn* conn = nullptr;
  const int status =
      is_our_call_
          ? ngtcp2_conn_client_new(&conn, &theirs, &ours, path.get(), NGTCP2_PROTO_VER_V1,
                                   &callbacks, &settings, &parameters, memory_.get(), this)
          : ngtcp2_conn_server_new(&conn, &theirs, &ours, path.get(), call->header.version,
                                   &callbacks, &settings, &parameters, memory_.get(), this);
  if (status != 0) {
    return false;
  }
  conn_.reset(conn);
  gnutls_session_set_ptr(tls_.get(), &reference_);
  gnutls_session_set_verify_function(tls_.get(), Callbacks::verify);
  ngtcp2_conn_set_tls_native_handle(conn, tls_.get());
  return true;
}

bool Connection::read(const Address& from, Bytes packet) noexcept {
  if (phase_ == Phase::closed) {
    if (from == address_ && goodbyes_left_ > 0) {
      --goodbyes_left_;
      endpoint_.send(address_, goodbye_, goodbye_size_);
    }
    return false;
  }
  Path path(from);
  const int status = ngtcp2_conn_read_pkt(conn_.get(), path.get(), nullptr, raw_const(packet),
                                          packet.size(), endpoint_.timestamp());
  if (status != 0) {
    fail(status);
    return false;
  }
  address_ = remote_of(*ngtcp2_conn_get_path(conn_.get()));
  heard_at_ = from == address_ ? endpoint_.now : heard_at_;
  if (phase_ == Phase::handshaking && ngtcp2_conn_get_handshake_completed(conn_.get()) != 0) {
    finish_handshake();
  }
  return std::exchange(got_datagram_, false);
}

void Connection::finish_handshake() noexcept {
  const ngtcp2_transport_params& theirs = *ngtcp2_conn_get_remote_transport_params(conn_.get());
  ngtcp2_ccerr goodbye;
  if (!is_identified_ || !has_agreed_protocol(tls_.get())) {
    const std::uint8_t alert =
        is_identified_ ? GNUTLS_A_NO_APPLICATION_PROTOCOL : GNUTLS_A_CERTIFICATE_REQUIRED;
    failure_ = explain_alert(alert, true, {});
    ngtcp2_ccerr_set_tls_alert(&goodbye, alert, nullptr, 0);
    end(&goodbye);
  } else if (theirs.max_datagram_frame_size < smallest_useful_datagram + frame_overhead) {
    failure_.emplace(
        ErrorCode::other_version,
        "it does not support QUIC datagrams (RFC 9221): its max_datagram_frame_size is ",
        theirs.max_datagram_frame_size, ", and we need at least ",
        smallest_useful_datagram + frame_overhead);
    const Bytes reason = bytes_of("datagrams (RFC 9221) are required");
    ngtcp2_ccerr_set_transport_error(&goodbye, NGTCP2_CONNECTION_REFUSED, raw_const(reason),
                                     reason.size());
    end(&goodbye);
  } else if (is_confirmed_ || !is_our_call_) {
    phase_ = Phase::established;
    was_established_ = true;
    ngtcp2_conn_set_keep_alive_timeout(
        conn_.get(), nanoseconds_of(std::min(longest_keepalive, endpoint_.timeout / 4)));
  }
}

// ngtcp2 paces only if it is told when packets leave, and we do not tell it. A game sends once a
// frame, so a packet that had to wait for its turn would be dropped with the window still open.
bool Connection::send(Bytes datagram) noexcept {
  ROLLBACK_ASSERT(phase_ == Phase::established && datagram.size() <= max_datagram_size());
  const ngtcp2_vec data{const_cast<std::uint8_t*>(raw_const(datagram)), datagram.size()};
  int accepted = 0;
  // QUIC's own frames go first, and may leave no room.
  for (int packets = 0; accepted == 0 && packets < max_packets_a_pump; ++packets) {
    PacketBuffer packet;
    Path path;
    const ngtcp2_ssize size = ngtcp2_conn_writev_datagram(
        conn_.get(), path.get(), nullptr, packet.data(), packet.size(), &accepted,
        NGTCP2_WRITE_DATAGRAM_FLAG_NONE, 0, &data, datagram.empty() ? 0 : 1, endpoint_.timestamp());
    if (size < 0) {
      fail(static_cast<int>(size));
    }
    if (size <= 0) {
      return false;
    }
    endpoint_.send(remote_of(*path.get()), packet, size);
  }
  return accepted != 0;
}

void Connection::pump() noexcept {
  if (phase_ == Phase::closed) {
    return;
  }
  const ngtcp2_tstamp now = endpoint_.timestamp();
  ngtcp2_ssize status = 0;
  if (phase_ == Phase::handshaking && endpoint_.now >= deadline_) {
    status = NGTCP2_ERR_HANDSHAKE_TIMEOUT;
  } else if (ngtcp2_conn_get_expiry(conn_.get()) <= now) {
    status = ngtcp2_conn_handle_expiry(conn_.get(), now);
  }
  for (int packets = 0; status >= 0 && packets < max_packets_a_pump; ++packets) {
    PacketBuffer packet;
    Path path;
    status =
        ngtcp2_conn_write_pkt(conn_.get(), path.get(), nullptr, packet.data(), packet.size(), now);
    if (status <= 0) {
      break;
    }
    endpoint_.send(remote_of(*path.get()), packet, status);
  }
  if (status < 0) {
    fail(static_cast<int>(status));
  } else {
    // A new address that failed its check is given up here.
    address_ = remote_of(*ngtcp2_conn_get_path(conn_.get()));
  }
}

void Connection::fail(int status) noexcept {
  const Fingerprint& ours = endpoint_.credentials.fingerprint();
  ngtcp2_ccerr goodbye;
  switch (status) {
    case NGTCP2_ERR_DRAINING:
      failure_ = explain_close(*ngtcp2_conn_get_ccerr(conn_.get()), ours);
      end(nullptr);
      break;
    case NGTCP2_ERR_IDLE_CLOSE:
    case NGTCP2_ERR_HANDSHAKE_TIMEOUT:
    case NGTCP2_ERR_RECV_VERSION_NEGOTIATION:
    case NGTCP2_ERR_DROP_CONN:
    case NGTCP2_ERR_RETRY:
      failure_ = explain_status(status);
      end(nullptr);
      break;
    case NGTCP2_ERR_CRYPTO: {
      const std::uint8_t alert = ngtcp2_conn_get_tls_alert(conn_.get());
      failure_ = failure_.value_or(explain_alert(alert, true, ours));
      ngtcp2_ccerr_set_tls_alert(&goodbye, alert, nullptr, 0);
      end(&goodbye);
      break;
    }
    default:
      failure_ = failure_.value_or(explain_status(status));
      ngtcp2_ccerr_set_liberr(&goodbye, status, nullptr, 0);
      end(&goodbye);
  }
}

void Connection::close() noexcept {
  if (phase_ != Phase::closed) {
    ngtcp2_ccerr goodbye;
    ngtcp2_ccerr_default(&goodbye);
    end(&goodbye);
  }
  reported_ = Phase::closed;
  peer_ = nullptr;
}

void Connection::end(const ngtcp2_ccerr* goodbye) noexcept {
  if (goodbye != nullptr) {
    goodbye_size_ =
        ngtcp2_conn_write_connection_close(conn_.get(), nullptr, nullptr, goodbye_.data(),
                                           goodbye_.size(), goodbye, endpoint_.timestamp());
    endpoint_.send(address_, goodbye_, goodbye_size_);
  }
  phase_ = Phase::closed;
  deadline_ = endpoint_.now + closing_time;
  conn_.reset();
  tls_.reset();
}

std::optional<Connection::Phase> Connection::take_change() noexcept {
  return std::exchange(reported_, phase_) != phase_ ? std::optional(phase_) : std::nullopt;
}

bool Connection::was_refused() const noexcept {
  return failure_ && (failure_->code() == ErrorCode::invalid_key ||
                      failure_->code() == ErrorCode::other_version);
}

bool Connection::add_id(const ngtcp2_cid& id) noexcept {
  if (id.datalen != sizeof(ConnectionId) || id_count_ == ids_.size()) {
    return false;
  }
  ids_[id_count_++] = id_at(id.data);
  return true;
}

bool Connection::has_id(ConnectionId id) const noexcept {
  return std::ranges::count(std::span(ids_).first(id_count_), id) > 0;
}

std::size_t Connection::max_datagram_size() const noexcept {
  const std::uint64_t theirs =
      ngtcp2_conn_get_remote_transport_params(conn_.get())->max_datagram_frame_size;
  return static_cast<std::size_t>(std::min<std::uint64_t>(
      theirs - frame_overhead, packet_size - overhead(ngtcp2_conn_get_dcid(conn_.get())->datalen)));
}

TransportStats Connection::figures() const noexcept {
  ngtcp2_conn_info info;
  ngtcp2_conn_get_conn_info(conn_.get(), &info);
  return {.round_trip = std::chrono::nanoseconds(static_cast<std::int64_t>(info.smoothed_rtt)),
          .loss = loss_samples_ > 0 ? std::optional(loss_) : std::nullopt,
          .queued_bytes = 0};
}

}  // namespace rollback::detail::quic
