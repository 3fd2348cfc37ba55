#include "src/protocol/native/greeter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "codec/v2/datagram.hpp"
#include "src/basics/frame_time.hpp"

namespace rollback::detail::native {
namespace {

using Phase = Connection::Phase;

// Keeps a flood of requests from becoming a flood of answers.
constexpr int max_answers_a_poll = 8;

// A vacant slot is asked only while someone there is calling.
constexpr Duration caller_is_there_for = std::chrono::seconds(1);

ContentId content_id_of(Bytes bytes) noexcept {
  ContentId id{.size = bytes.size()};
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(id.bytes)).begin());
  return id;
}

}  // namespace

Greeter::Greeter(const MatchParts& parts, Group& group, bool may_fall_back) noexcept
    : group_(group),
      offers_v2_(may_fall_back),
      serves_joins_(parts.config.hot_join == HotJoinMode::on),
      settings_(settings_of(parts.config, parts.roster.players)),
      max_repairs_(static_cast<std::uint16_t>(
          parts.config.on_desync == OnDesync::repair ? parts.config.max_repairs : 0)),
      pause_budget_(
          static_cast<std::uint32_t>(parts.config.pause_budget / std::chrono::milliseconds(1))),
      starting_player_(static_cast<std::uint8_t>(parts.config.starting_player + 1)),
      rate_(rate_of(parts.config)),
      memory_size_(static_cast<std::uint32_t>(parts.memory_size)),
      memory_portable_(parts.memory_portable),
      content_id_(content_id_of(std::as_bytes(std::span(parts.config.content_id)))) {
  if (!offers_v2_) {
    settings_.min_compat_version = wire::protocol_version;
  }
  std::array<std::byte, limits::max_input_size> neutral{};
  std::ranges::copy(parts.config.neutral_input, neutral.begin());
  neutral_digest_ = checksum_of(std::span(neutral).first(parts.config.input_size)).low;
  for (std::size_t machine = 0; machine < group.layout.machines; ++machine) {
    for (const std::size_t slot : group.layout.slots[machine]) {
      owners_ |= std::uint64_t{machine} << (4 * slot);
    }
  }
}

bool Greeter::may_fall_back() const noexcept {
  // Rows come only from a machine that has started in this protocol.
  bool has_rows = false;
  for (const std::size_t machine : group_.layout.others) {
    has_rows = has_rows || group_.streams.newest(machine) != no_frame;
  }
  return offers_v2_ && !met_native_match_ && !has_rows &&
         (group_.stage == Stage::connecting || group_.stage == Stage::waiting);
}

bool Greeter::send_requests() noexcept {
  bool any = false;
  for (const std::size_t machine :
       group_.layout.others - group_.connections.open() - group_.banned) {
    if (group_.connections[machine].phase != Phase::greeting) {
      continue;
    }
    const Greeting& state = greeting(machine);
    if (!is_vacant(machine) ||
        (state.caller_id != 0 && group_.now() - state.called_at < caller_is_there_for)) {
      request_after(Handshake::retry_period, machine);
      any = true;
    }
  }
  return any;
}

std::optional<RejectReason> Greeter::take_request(std::size_t machine, std::uint32_t conn_id,
                                                  const codec::SyncRequest& request) noexcept {
  Connections& connections = group_.connections;
  const Connection& connection = connections[machine];
  // An answer would tell a newcomer a protocol that the founders have yet to choose.
  if (is_vacant(machine) && may_fall_back()) {
    return std::nullopt;
  }
  const bool reusable = (group_.stage == Stage::waiting || (is_vacant(machine) && serves_joins_)) &&
                        group_.stage != Stage::closed && group_.stage != Stage::aborting;
  const std::uint32_t known_id = connection.phase == Phase::closed && connection.peer_id == 0
                                     ? greeting(machine).caller_id
                                     : connection.peer_id;
  if (connection.phase != Phase::greeting && conn_id != known_id) {
    if (!connections.quiet(machine) || !(reusable || may_be_misbound(machine))) {
      return RejectReason::wrong_connection;
    }
    reusable ? connections.reset(machine, 0) : connections.unbind(machine);
  }
  if (connection.phase == Phase::greeting && is_vacant(machine) && !reusable) {
    return RejectReason::unexpected_message;
  }
  Greeting& state = greeting(machine);
  state.answers = state.called_at == group_.now() ? state.answers + 1 : 1;
  state.called_at = group_.now();
  state.caller_id = conn_id;
  if (state.answers <= max_answers_a_poll) {
    // Our request goes first: the answer may end the peer's session, and we need its answer too.
    // Once only, or two ends would keep prompting each other.
    if (connection.phase == Phase::greeting && !group_.banned.contains(machine) &&
        !std::exchange(state.retried_early, true)) {
      request_after(Duration(1), machine);
    }
    answer(machine, conn_id, request.token);
  }
  group_.stirred = true;
  return std::nullopt;
}

void Greeter::answer(std::size_t machine, std::uint32_t conn_id, std::uint32_t token) noexcept {
  Connection& connection = group_.connections[machine];
  if (token != wire::offer_token(conn_id)) {
    codec::SyncReply reply{.token = token, .settings = settings_};
    if (!may_fall_back() && group_.stage != Stage::aborting) {
      reply.settings.min_compat_version = wire::protocol_version;
    }
    send_v2(machine, reply);
    return;
  }
  connection.greeted = true;
  const Layout& layout = group_.layout;
  group_.connections.send(
      machine,
      wire::Hello{.token = token,
                  .nonce = group_.nonce,
                  .waiting = group_.stage == Stage::waiting,
                  .regard = regard(machine),
                  .settings = settings_,
                  .neutral_digest = neutral_digest_,
                  .owners = owners_,
                  .sender_slot = static_cast<std::uint8_t>(layout.slots[layout.self].lowest()),
                  .receiver_slot = static_cast<std::uint8_t>(layout.slots[machine].lowest()),
                  .max_repairs = max_repairs_,
                  .pause_budget = pause_budget_,
                  .starting_player = starting_player_,
                  .rate = rate_,
                  .memory_size = memory_size_,
                  .memory_portable = memory_portable_,
                  .content_id = std::as_bytes(std::span(content_id_.view()))});
  if (connection.phase == Phase::closed) {
    group_.connections.send(machine, connection.bye);
  }
}

std::optional<RejectReason> Greeter::take_hello(std::size_t machine, std::uint32_t conn_id,
                                                const wire::Hello& hello) noexcept {
  Connection& connection = group_.connections[machine];
  if (!issued(machine, hello.token)) {
    return RejectReason::unknown_token;
  }
  if (connection.phase != Phase::greeting) {
    return conn_id == connection.peer_id ? std::nullopt
                                         : std::optional(RejectReason::wrong_connection);
  }
  if (!codec::is_valid_conn_id(conn_id) || !suits(machine, hello)) {
    return RejectReason::unexpected_message;
  }
  if (const std::optional<Mismatch> mismatch = compare(machine, hello)) {
    Event event{.mismatch = *mismatch};
    if (mismatch->field == MismatchField::content_id) {
      event.remote_content_id = content_id_of(hello.content_id);
    }
    return refuse(machine, conn_id, event);
  }
  group_.connections.bind(machine, conn_id, Phase::open);
  connection.nonce = hello.nonce;
  requires_native_.set(machine, hello.settings.min_compat_version != codec::protocol_version);
  met_native_match_ = met_native_match_ || group_.stage == Stage::waiting;
  if (hello.regard == wire::Regard::founder) {
    connection.port.raise({.kind = EventKind::connected});
  }
  group_.stirred = true;
  return std::nullopt;
}

std::optional<RejectReason> Greeter::refuse_reply(std::size_t machine, std::uint32_t conn_id,
                                                  const codec::SyncReply& reply) noexcept {
  if (group_.connections[machine].phase != Phase::greeting || offers_v2_) {
    return RejectReason::unexpected_message;
  }
  return refuse(machine, conn_id,
                {.mismatch = {MismatchField::protocol_version, wire::protocol_version,
                              reply.settings.min_compat_version}});
}

// Only a match that has yet to start is ended by a machine that differs.
std::optional<RejectReason> Greeter::refuse(std::size_t machine, std::uint32_t conn_id,
                                            Event event) noexcept {
  if (group_.stage == Stage::playing || is_vacant(machine)) {
    return RejectReason::unexpected_message;
  }
  group_.connections.bind(machine, conn_id, Phase::refused);
  event.kind = EventKind::incompatible_session;
  event.reason = EndReason::incompatible;
  group_.connections[machine].port.raise(event);
  group_.abort(EndReason::incompatible);
  return std::nullopt;
}

void Greeter::note_caller(std::size_t machine, std::uint32_t conn_id) noexcept {
  if (Greeting& state = greeting(machine); state.caller_id == conn_id) {
    state.called_at = group_.now();
  }
}

BegunHandshake Greeter::begun(std::size_t machine) const noexcept {
  const Connection& connection = group_.connections[machine];
  const Greeting& state = greetings_[machine];
  return {.own_id = connection.port.conn_id(),
          .token = wire::offer_token(connection.port.conn_id()),
          .peer_id = connection.peer_id,
          .first_request_at = state.first_request_at.value_or(group_.now()),
          .last_request_at = state.last_request_at,
          .retried_early = state.retried_early};
}

Greeter::Greeting& Greeter::greeting(std::size_t machine) noexcept {
  if (const std::uint32_t id = group_.connections[machine].port.conn_id();
      greetings_[machine].own_id != id) {
    // The limit on answers is for the address, whichever connection they are on.
    const Greeting old = std::exchange(greetings_[machine], {});
    greetings_[machine].own_id = id;
    greetings_[machine].called_at = old.called_at;
    greetings_[machine].answers = old.answers;
  }
  return greetings_[machine];
}

bool Greeter::is_vacant(std::size_t machine) const noexcept {
  return !group_.agreement.members().contains(machine);
}

// When two machines join at once, one may bind an id that the other then gives up. Asking again is
// safe, since only the session with the expected nonce can answer.
bool Greeter::may_be_misbound(std::size_t machine) const noexcept {
  return group_.partners().contains(machine) && regard(machine) == wire::Regard::member &&
         !group_.traffic.has_answered(machine);
}

wire::Regard Greeter::regard(std::size_t machine) const noexcept {
  if (is_vacant(machine) && group_.connections[machine].phase != Phase::closed) {
    return wire::Regard::vacancy;
  }
  return group_.nonce == 0 && group_.agreement.life(machine) == 0 ? wire::Regard::founder
                                                                  : wire::Regard::member;
}

// An address may have a session of the last match or the next, which must not be taken for ours.
bool Greeter::suits(std::size_t machine, const wire::Hello& hello) const noexcept {
  if (group_.stage == Stage::waiting) {
    return !hello.waiting && hello.regard != wire::Regard::founder;
  }
  if (is_vacant(machine)) {
    return hello.waiting && hello.nonce != 0 && hello.regard != wire::Regard::founder &&
           serves_joins_ && !group_.banned.contains(machine);
  }
  return hello.nonce == group_.connections[machine].nonce &&
         (hello.regard == wire::Regard::founder) == (regard(machine) == wire::Regard::founder);
}

std::optional<Mismatch> Greeter::compare(std::size_t machine,
                                         const wire::Hello& hello) const noexcept {
  if (!std::ranges::equal(hello.content_id, std::as_bytes(std::span(content_id_.view())))) {
    // Another version of the game may well have other settings too, but this is the cause.
    return Mismatch{MismatchField::content_id, settings_.config_digest,
                    hello.settings.config_digest};
  }
  codec::Settings theirs = hello.settings;
  theirs.min_compat_version = settings_.min_compat_version;
  if (const std::optional<Mismatch> mismatch = compare_settings(settings_, theirs)) {
    return mismatch;
  }
  const Layout& layout = group_.layout;
  for (const Mismatch& pair : {
           Mismatch{MismatchField::neutral_input, neutral_digest_, hello.neutral_digest},
           Mismatch{MismatchField::player_slot, layout.slots[machine].lowest(), hello.sender_slot},
           Mismatch{MismatchField::player_list, layout.slots[layout.self].lowest(),
                    hello.receiver_slot},
           Mismatch{MismatchField::player_list, owners_, hello.owners},
           Mismatch{MismatchField::max_repairs, max_repairs_, hello.max_repairs},
           Mismatch{MismatchField::pause_budget, pause_budget_, hello.pause_budget},
           Mismatch{MismatchField::starting_player, starting_player_, hello.starting_player},
           Mismatch{MismatchField::exact_fps, rate_, hello.rate},
           Mismatch{MismatchField::memory_size, memory_size_, hello.memory_size},
           Mismatch{MismatchField::memory_portable, memory_portable_ ? 1U : 0U,
                    hello.memory_portable ? 1U : 0U},
       }) {
    if (pair.local != pair.remote) {
      return pair;
    }
  }
  return std::nullopt;
}

void Greeter::request_after(Duration gap, std::size_t machine) noexcept {
  Greeting& state = greeting(machine);
  if (state.first_request_at && group_.now() - state.last_request_at < gap) {
    return;
  }
  state.first_request_at = state.first_request_at.value_or(group_.now());
  state.last_request_at = group_.now();
  send_v2(machine,
          codec::SyncRequest{.token = wire::offer_token(state.own_id), .settings = settings_});
}

template <class Message>
void Greeter::send_v2(std::size_t machine, const Message& message) noexcept {
  std::array<std::byte, 64> buffer{};
  group_.connections.transmit(
      machine, codec::encode(group_.connections[machine].port.conn_id(), message, buffer));
}

}  // namespace rollback::detail::native
