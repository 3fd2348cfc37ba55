#include "fuzz/support/network.hpp"

#include "codec/v2/datagram.hpp"

namespace rollback::fuzz {
namespace {

constexpr int max_answers_a_link = 8;
// A backlog in parts, twice, a burst of checksums and a drop's messages; far below a flood's 256.
constexpr int max_sent_a_link = 64;
// A burst of Pieces, and the Recaps for one Join.
constexpr int max_parts_a_link = 64 + 32;
// One for each datagram that a poll takes or sends.
constexpr int max_detours_a_link = 256 + (max_machines * max_sent_a_link);

static_assert(all_kinds < 64, "Path::lost_kinds has a bit for each");

// Also notes the path's connection id, which only Data does not show.
std::size_t kind_sent_on(Path& path, Bytes datagram) noexcept {
  if (codec::native::is_data(datagram)) {
    codec::native::SentData sent;
    require(!codec::native::decode(datagram, sent), "everything sent decodes");
    return data_kind;
  }
  if (codec::native::is_control(datagram)) {
    codec::native::Control message;
    require(!codec::native::decode(datagram, message), "everything sent decodes");
    path.conn_id = message.conn_id;
    return message_kinds + message.body.index();
  }
  codec::Message message;
  require(!codec::decode(datagram, codec::HotJoin::on, message), "everything sent decodes");
  path.conn_id = message.conn_id;
  return message.body.index();
}

}  // namespace

void Network::Port::send_to(const Address& to, Bytes datagram) noexcept {
  const test::UncountedAllocations bookkeeping;
  require(to.id() < network_.machines_ && to.id() != index_,
          "only machines in the match are sent to");
  require(datagram.size() <= network_.datagram_size, "everything sent fits the socket");

  const auto receiver = static_cast<std::size_t>(to.id());
  Path& path = network_.path(index_, receiver);
  const std::size_t kind = kind_sent_on(path, datagram);
  if (kind == codec::tag_of<codec::SyncReply>() || kind == codec::tag_of<codec::QualityReply>() ||
      kind == native_kind<codec::native::Hello>) {
    require(++path.answers <= max_answers_a_link * network_.protocols,
            "a poll answers 8 requests a link");
  }
  if (kind == native_kind<codec::native::Via>) {
    require(++path.detours <= max_detours_a_link, "a detour multiplies nothing");
  } else if (kind == native_kind<codec::native::Piece> ||
             kind == native_kind<codec::native::Recap>) {
    require(++path.parts <= max_parts_a_link, "a state leaves in short bursts");
  } else {
    require(++path.sent <= max_sent_a_link, "a flood draws few replies");
  }
  path.newest[kind].assign(datagram.begin(), datagram.end());
  if (path.mode != Path::Mode::cut && ((path.lost_kinds >> kind) & 1U) == 0) {
    network_.tamper(index_, receiver, kind, path.in_flight.emplace_back(path.newest[kind]));
  }
}

void Network::Port::receive(std::size_t /*max_attempts*/, DatagramSink& sink) noexcept {
  for (std::size_t from = 0; from < network_.machines_; ++from) {
    Path& path = network_.path(from, index_);
    for (; path.mode != Path::Mode::held && !path.in_flight.empty(); path.in_flight.pop_front()) {
      sink.deliver(Address::from_id(from), path.in_flight.front());
    }
  }
}

void Network::begin_call(std::size_t machine) noexcept {
  for (std::size_t to = 0; to < machines_; ++to) {
    Path& own = path(machine, to);
    own.sent = own.detours = own.parts = own.answers = 0;
  }
}

void Network::lose_everywhere(std::size_t kind) noexcept {
  for (Path& each : paths_) {
    each.lost_kinds = std::uint64_t{1} << kind;
  }
}

Bytes Network::model(std::size_t from, std::size_t to, std::size_t kind) noexcept {
  Bytes found = path(from, to).newest[kind];
  for (const Path& other : paths_) {
    found = found.empty() ? other.newest[kind] : found;
  }
  return found;
}

}  // namespace rollback::fuzz
