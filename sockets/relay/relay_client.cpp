#include "sockets/relay/relay_client.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "src/crypto/primitives.hpp"

namespace rollback::detail::relay {
namespace {

constexpr Duration keepalive_interval = std::chrono::seconds(1);
constexpr Duration retry_interval = std::chrono::milliseconds(200);
constexpr Duration longest_counted_pause = std::chrono::seconds(1);
// Five pings in a row.
constexpr Duration silence_of_dead_relay = std::chrono::seconds(1);
constexpr Duration rest_after_refusal = std::chrono::seconds(2);
constexpr int goodbyes = 3;

// The messages leave out the room's id: it lets a reader in, and errors end up in logs.
Error error_for(Refusal refusal, std::uint32_t version) noexcept {
  switch (refusal) {
    case Refusal::no_such_room:
      return Error(ErrorCode::no_such_room,
                   "the relay has no such room: it was never created there, or its creator left");
    case Refusal::room_exists:
      return Error(ErrorCode::room_exists, "the relay already has a room with that id");
    case Refusal::room_full:
      return Error(ErrorCode::room_full, "the room is full");
    case Refusal::relay_full:
      return Error(ErrorCode::relay_full,
                   "the relay is full, or about to stop; try again later, or use another");
    case Refusal::address_full:
      return Error(ErrorCode::relay_full,
                   "the relay allows no more rooms or members from this IP address");
    case Refusal::room_gone:
      return Error(ErrorCode::room_gone,
                   "the relay no longer has us in the room: it restarted, the room was idle, the "
                   "host removed us, or we were silent for too long");
    case Refusal::room_locked:
      return Error(ErrorCode::room_full, "the host has locked the room");
    case Refusal::no_ticket:
      return Error(ErrorCode::invalid_key, "the relay admits only holders of a ticket");
    case Refusal::false_ticket:
      return Error(ErrorCode::invalid_key, "the ticket was not issued with this relay's key");
    case Refusal::untimely_ticket:
      return Error(ErrorCode::invalid_key,
                   "the ticket has expired, or expires more than a day from now; get a new one");
    case Refusal::other_version:
      break;
  }
  return Error(ErrorCode::other_version, "the relay does not speak version ", version,
               " of the relay protocol; update the game or the relay");
}

}  // namespace

Client::Client(const RelayConfig& config, const std::optional<Ticket>& ticket,
               NonBlockingSocket& inner_socket) noexcept
    : inner(inner_socket),
      config_(config),
      clock_(config.clock != nullptr ? *config.clock : steady_clock()),
      ticket_(ticket) {
  fill_random(std::as_writable_bytes(std::span(&token_, 1)));
  search_.add(config.relay);
  relay_ = search_.find(config.relay);
}

// There is no later poll in which to repeat a goodbye.
Client::~Client() {
  for (int left = goodbyes_left_.value_or(goodbyes); left > 0; --left) {
    say_goodbye();
  }
}

// The first goodbye waits, so that it does not overtake our last datagrams.
void Client::leave() noexcept {
  if (!goodbyes_left_) {
    goodbyes_left_ = goodbyes;
    ping_due_ = now_ + retry_interval;
    failure = failure.value_or(Error(ErrorCode::room_gone, "we have left the room"));
  }
}

// While the host is missing, the relay's news of it is wanted sooner.
void Client::set_host(const KnownHost& host) noexcept {
  known_host_ = host;
  if (host.missing) {
    ping_due_ = std::min(ping_due_, now_ + retry_interval);
  }
}

void Client::set_rules(const Rules& rules) noexcept {
  if (!std::exchange(has_rules_, true) || rules != rules_) {
    rules_ = rules;
    ++rules_serial_;
    rules_due_ = Duration::min();
    send_rules_if_due();
  }
}

RelayView Client::view() const noexcept {
  return {.relay = relay_->address, .version = relay_->version, .host = host_news_};
}

std::size_t Client::max_payload() const noexcept {
  return std::clamp(inner.max_datagram_size(relay_->address), header_size, max_packet_size) -
         header_size;
}

void Client::send(const Address& to, Bytes datagram) noexcept {
  if (to.id() == 0 || to.id() > std::numeric_limits<std::uint32_t>::max()) {
    ++stats.bad_addresses;
  } else if (datagram.size() > max_payload()) {
    ++stats.oversize;
  } else if (!seated_ || failure) {
    ++stats.not_in_room;
  } else {
    ++stats.sent;
    transmit(*relay_, {.type = Type::send,
                       .seat = seat_,
                       .number = static_cast<std::uint32_t>(to.id()),
                       .token = token_,
                       .payload = datagram});
  }
}

void Client::receive(std::size_t max_attempts, DatagramSink* sink) noexcept {
  if (!call_.begin(max_attempts, sink)) {
    return;
  }
  const Duration before = std::exchange(now_, clock_.now());
  if (awaiting_answer_) {
    const Duration counted = std::min(now_ - before, longest_counted_pause);
    unanswered_for_ += counted;
    unwelcomed_for_ += counted;
  }
  inner.receive(max_attempts, *this);
  if (!failure) {
    run_timers();
  } else if (goodbyes_left_.value_or(0) > 0 && now_ >= ping_due_) {
    --*goodbyes_left_;
    ping_due_ = now_ + retry_interval;
    say_goodbye();
  }
  call_.end();
}

void Client::deliver(const Address& from, Bytes bytes) noexcept {
  const std::optional<Packet> packet = read_packet(bytes);
  const bool within_budget = call_.take_attempt();
  Candidate* relay = search_.find(from);
  // Only someone on the path knows the token, so nobody else can speak as the relay.
  if (!within_budget || failure || relay == nullptr || !packet || packet->token != token_ ||
      (relay != relay_ && !wants_seat_at(*relay)) || !accept(*relay, *packet)) {
    ++stats.rejected;
  }
}

bool Client::accept(Candidate& from, const Packet& packet) noexcept {
  switch (packet.type) {
    case Type::forward:
      return &from == relay_ && on_forward(packet);
    case Type::welcome:
      return on_welcome(from, packet);
    case Type::challenge:
      // After our address changes, each datagram that we sent brings the same challenge. Only a
      // new cookie is answered at once, and at most once in each receive.
      if (search_.take_challenge(from, packet, now_)) {
        (wants_seat_at(from) ? search_due_ : ping_due_) = now_;
      }
      return true;
    case Type::refusal:
      return on_refusal(from, packet);
    case Type::rules_taken:
      if (seated_ && &from == relay_ && packet.number == rules_serial_) {
        rules_due_ = Duration::max();
        host_news_ = {number};
      }
      return rules_serial_ != 0;
    default:
      return false;
  }
}

bool Client::on_forward(const Packet& packet) noexcept {
  if (number == 0 || packet.number == 0 || packet.number == number) {
    return false;
  }
  unanswered_for_ = {};
  if (call_.sink() == nullptr) {
    ++stats.unread;
  } else {
    ++stats.received;
    call_.sink()->deliver(Address::from_id(packet.number), packet.payload);
  }
  return true;
}

bool Client::on_welcome(Candidate& from, const Packet& packet) noexcept {
  const bool is_ours =
      number != 0 ? packet.number == number
                  : packet.number != 0 && config_.create == (packet.number == creator_number);
  if (!is_ours) {
    return false;
  }
  if (!seated_ || &from != relay_) {
    // Without a cookie, it is the late answer to a ping from before the restart.
    if (number != 0 && !from.cookie) {
      return false;
    }
    stale_refusals_until_ = number != 0 ? now_ + keepalive_interval : Duration::min();
    relay_ = &from;
    number = packet.number;
    seated_ = true;
    seat_ = packet.seat;
    boot_ = from.boot;
    proven_cookie_ = from.cookie;
    refusal_.reset();
    rules_due_ = Duration::min();
    for (Candidate& relay : search_.candidates()) {
      relay.shunned_until = Duration::min();
    }
  } else if (packet.seat != seat_) {
    return false;
  } else if (from.cookie && from.cookie != proven_cookie_) {
    ++stats.address_changes;
    proven_cookie_ = from.cookie;
  }
  if (!known_host_.missing) {
    search_.end();
  }
  from.cookie.reset();
  host_news_ = packet.host.value_or(host_news_);
  awaiting_answer_ = false;
  unanswered_for_ = unwelcomed_for_ = {};
  ping_due_ = now_ + keepalive_interval;
  return true;
}

bool Client::on_refusal(Candidate& from, const Packet& packet) noexcept {
  const auto refusal = static_cast<Refusal>(packet.number);
  if (number == 0) {
    on_refused_entry(from, refusal);
  } else if (wants_seat_at(from)) {
    // A ping from before we lost the seat is refused as room_gone too.
    if (&from == relay_ && refusal != Refusal::room_gone) {
      refusal_ = Error(ErrorCode::room_gone, "the relay restarted, and did not take us back: ",
                       error_for(refusal, from.version).message());
      failure = search_.candidates().size() == 1 ? refusal_ : std::nullopt;
    }
    if (chooses_relay() && refusal != Refusal::room_gone) {
      search_.shun(from, now_, now_ + rest_after_refusal);
    }
  } else if (refusal == Refusal::room_gone && packet.seat != boot_ && known_host_.number != 0) {
    seated_ = false;
    from.cookie.reset();
    search_due_ = now_;
  } else if ((refusal == Refusal::room_gone && now_ >= stale_refusals_until_) ||
             (refusal == Refusal::address_full && from.cookie)) {
    failure = error_for(refusal, from.version);
  } else {
    return false;  // The late answer to a ping for a lost seat, or to the request that got us in.
  }
  return true;
}

void Client::on_refused_entry(Candidate& from, Refusal refusal) noexcept {
  search_.shun(from, now_, Duration::max());
  search_due_ = now_;
  refusal_ = error_for(refusal, from.version);
  const bool found_it = !config_.create && refusal != Refusal::no_such_room;
  if (found_it || std::ranges::none_of(search_.candidates(), [&](const Candidate& relay) {
        return wants_seat_at(relay);
      })) {
    failure = refusal_;
  }
}

bool Client::wants_seat_at(const Candidate& relay) const noexcept {
  if (now_ < relay.shunned_until) {
    return false;
  }
  if (number == 0 || &relay == relay_) {
    return !seated_;
  }
  return known_host_.number != 0 &&
         (known_host_.missing || unwelcomed_for_ >= silence_of_dead_relay);
}

bool Client::chooses_relay() const noexcept {
  return number == 0 ? config_.create : number == known_host_.number;
}

void Client::ask_for_seat(const Candidate& relay) noexcept {
  const bool answers = !chooses_relay() || search_.is_picked(relay);
  Packet request{.type = config_.create ? Type::create : Type::join,
                 .number = relay.version,
                 .token = token_,
                 .room = config_.room,
                 .cookie = answers ? relay.cookie.value_or(0) : 0,
                 .payload = ticket_ ? Bytes(*ticket_) : Bytes()};  // Version 1 leaves it out.
  if (number != 0) {
    request.type = Type::rejoin;
    request.number = protocol_version;
    request.claim = {number, known_host_.number, known_host_.timeout,
                     chooses_relay() || &relay == relay_};
  }
  transmit(relay, request);
}

void Client::run_timers() noexcept {
  if (unanswered_for_ >= config_.timeout) {
    failure = refusal_.value_or(explain_silence());
    return;
  }
  bool asked = false;
  if (seated_ && now_ >= ping_due_) {
    ping_due_ = now_ + retry_interval;
    transmit(
        *relay_,
        {.type = Type::ping, .seat = seat_, .token = token_, .cookie = relay_->cookie.value_or(0)});
    asked = true;
  }
  awaiting_answer_ = awaiting_answer_ || asked || !seated_;
  if (now_ >= search_due_) {
    search_due_ = now_ + retry_interval;
    for (const Candidate& relay : search_.candidates()) {
      if (wants_seat_at(relay)) {
        ask_for_seat(relay);
        asked = true;
      }
    }
  }
  if (asked) {
    inner.flush();
  }
  send_rules_if_due();
}

void Client::send_rules_if_due() noexcept {
  if (!has_rules_ || now_ < rules_due_ || !seated_ || failure || relay_->version == first_version) {
    return;
  }
  rules_due_ = now_ + retry_interval;
  RulesBuffer payload{};
  transmit(*relay_, {.type = Type::rules,
                     .seat = seat_,
                     .number = rules_serial_,
                     .token = token_,
                     .payload = write_rules(rules_, payload)});
  inner.flush();
}

// Also where our welcome may still be on its way.
void Client::say_goodbye() noexcept {
  for (const Candidate& relay : search_.candidates()) {
    if ((seated_ && &relay == relay_) || relay.cookie) {
      transmit(relay, {.type = Type::leave, .token = token_, .room = config_.room});
      inner.flush();
    }
  }
}

void Client::transmit(const Candidate& to, const Packet& packet) noexcept {
  inner.send_to(to.address, write_packet(packet, buffer_));
}

Error Client::explain_silence() const noexcept {
  if (const Result<void> sending = send_status(); !sending) {
    return Error(ErrorCode::no_answer, "cannot send to the relay: ", sending.error().message());
  }
  return Error(ErrorCode::no_answer,
               number == 0 ? "no answer from the relay for " : "the relay was silent for ",
               config_.timeout / std::chrono::milliseconds(1),
               " ms; check its address, that it is running, and that UDP can reach it");
}

}  // namespace rollback::detail::relay
