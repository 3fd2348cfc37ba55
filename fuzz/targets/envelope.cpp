// Two honest envelopes, a host and its guest. An outsider owns the network between them, and a
// second peer of the host holds a pair key of its own and abuses it.

#include <rollback/envelope_socket.hpp>

#include "fuzz/support/choices.hpp"
#include "fuzz/support/key_holder.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "tests/support/fixed_randomness.hpp"
#include "tests/support/manual_clock.hpp"

namespace rollback::fuzz {
namespace {

using namespace std::chrono_literals;

// Each is both an id and a place on the network. The guest's id is on either side of the host's.
constexpr std::uint64_t host_id = 2;
constexpr std::uint64_t key_holder_id = 4;
constexpr std::uint64_t outsider_id = 5;
constexpr std::uint64_t fuzzed_match_id = 9;

constexpr std::size_t max_plain_size = 64;
constexpr int max_envelope_actions = 48;

struct Packet {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  ByteVector bytes;
};

PairKey key_of(std::uint8_t fill) {
  return must(PairKey::from_bytes(ByteVector(PairKey::size, std::byte{fill})));
}

// An honest machine: its envelope, the socket beneath and the sink above.
class Station final : private NonBlockingSocket, private DatagramSink {
public:
  Station(std::uint64_t own_id, std::vector<Packet>& wire, KeyHolder& key_holder) noexcept
      : id(own_id), wire_(wire), key_holder_(key_holder) {}

  void start(const Clock& clock) {
    envelope = must(EnvelopeSocket::create({.local_id = id,
                                            .match_id = fuzzed_match_id,
                                            .clock = &clock,
                                            .max_peers = 2,
                                            .max_datagram_size = max_plain_size,
                                            .rekey_after = 256},
                                           *this));
  }

  // Its datagrams hold a serial number.
  void send(std::uint64_t to) {
    std::array<std::byte, 12> datagram{};
    codec::store_le<std::uint64_t>(datagram.data(), arrived_.size());
    codec::store_le(datagram.data() + 8, static_cast<std::uint32_t>(to));
    arrived_.push_back(false);
    without_allocating([&] { envelope->send_to(Address::from_id(to), datagram); });
  }

  void read(std::vector<Packet> packets) {
    constexpr std::size_t budget = 32;
    waiting_ = std::move(packets);
    const EnvelopeStats before = envelope->stats();
    without_allocating([&] { envelope->receive(budget, *this); });
    const EnvelopeStats after = envelope->stats();
    require(after.delivered - before.delivered <= budget, "a receive keeps to its budget");
    require(after.key_exchanges - before.key_exchanges <= limits::max_players + 4,
            "a receive does 16 key exchanges on trust, and two a peer on proof");
  }

  std::uint64_t id;
  std::optional<EnvelopeSocket> envelope;
  Station* partner = nullptr;
  int from_partner = 0;
  int from_key_holder = 0;

private:
  void send_to(const Address& to, Bytes packet) noexcept override {
    const test::UncountedAllocations bookkeeping;
    require(detail::read_header(packet).has_value(), "everything sent is an envelope packet");
    if (to.id() == key_holder_id) {
      key_holder_.hear(packet);
    }
    wire_.push_back({id, to.id(), {packet.begin(), packet.end()}});
  }

  void receive(std::size_t /*max_attempts*/, DatagramSink& sink) noexcept override {
    for (const Packet& packet : waiting_) {
      sink.deliver(Address::from_id(packet.from), packet.bytes);
    }
  }

  void deliver(const Address& from, Bytes datagram) noexcept override {
    const test::UncountedAllocations bookkeeping;
    require(datagram.size() <= max_plain_size, "nothing oversize is delivered");
    if (from.id() == key_holder_id) {
      require(id == host_id && key_holder_.claim(datagram), "no counter is accepted twice");
      ++from_key_holder;
      return;
    }
    Choices fields(datagram);
    const auto serial = static_cast<std::size_t>(fields.number<std::uint64_t>());
    require(from.id() == partner->id && datagram.size() == 12 &&
                serial < partner->arrived_.size() && fields.number<std::uint32_t>() == id,
            "what comes from a peer was sent by that peer, to us");
    require(!partner->arrived_[serial], "no datagram is delivered twice");
    partner->arrived_[serial] = true;
    ++from_partner;
  }

  std::vector<Packet>& wire_;
  KeyHolder& key_holder_;
  std::vector<Packet> waiting_;
  std::vector<bool> arrived_;  // By serial number.
};

class Siege {
public:
  explicit Siege(Bytes script)
      : script_(script),
        key_holder_(key_of(2), fuzzed_match_id, key_holder_id, host_id),
        host_(host_id, wire_, key_holder_),
        guest_(script_.flag() ? host_id - 1 : host_id + 1, wire_, key_holder_),
        host_calls_(script_.flag()) {
    host_.partner = &guest_;
    guest_.partner = &host_;
    start(host_);
    start(guest_);
  }

  bool play() {
    for (int action = 0; action < max_envelope_actions && !script_.empty(); ++action) {
      act();
    }
    check_recovery();
    return host_.from_key_holder > 0;
  }

private:
  void start(Station& station) {
    const auto place = [&](std::uint64_t id) {
      return host_calls_ || id == host_id ? std::optional(Address::from_id(id)) : std::nullopt;
    };
    station.start(clock_);
    must(station.envelope->add_peer(station.partner->id, key_of(1), place(station.partner->id)));
    if (station.id == host_id) {
      must(station.envelope->add_peer(key_holder_id, key_of(2), place(key_holder_id)));
    }
  }

  void act() {
    const std::size_t choice = script_.below(20);
    Station& station = choice % 2 == 0 ? host_ : guest_;
    switch (choice / 2) {
      case 0:
        return pass_on(station);
      case 1:
        clock_.time += script_.among<Duration>({10ms, 110ms, 260ms, 1100ms, 11s});
        return exchange();
      case 2:
        return send(station);
      case 3:
        // All that is in flight is lost.
        passed_ = {wire_.size(), wire_.size()};
        return;
      case 4:
        return start(station);
      case 5:
        return replay_to(station);
      case 6:
        return forge_to(station);
      default:
        return abuse_key();
    }
  }

  // The honest network: what was sent to the station since last time, in order.
  void pass_on(Station& station) {
    std::vector<Packet> packets;
    for (std::size_t& next = passed_[station.id == host_id ? 0 : 1]; next < wire_.size(); ++next) {
      if (wire_[next].to == station.id) {
        packets.push_back(wire_[next]);
      }
    }
    station.read(std::move(packets));
  }

  void exchange() {
    pass_on(guest_);
    pass_on(host_);
  }

  // A burst uses the keys up.
  void send(Station& station) {
    const std::uint64_t to = script_.flag() ? key_holder_id : station.partner->id;
    const bool burst = script_.flag() && bursts_++ < 2;
    for (int count = burst ? 260 : 1; count > 0; --count) {
      station.send(to);
    }
  }

  // Any packet ever sent, from where the outsider likes.
  Packet recorded() {
    const std::size_t pick = script_.below(256);
    if (wire_.empty()) {
      return {outsider_id, 0, {}};
    }
    const std::size_t distance = (pick / 2) % wire_.size();
    Packet packet = wire_[pick % 2 == 0 ? wire_.size() - 1 - distance : distance];
    packet.from = script_.flag() ? outsider_id : packet.from;
    return packet;
  }

  void replay_to(Station& station) {
    const Packet packet = recorded();
    station.read(std::vector<Packet>(script_.among<std::size_t>({1, 2, 40}), packet));
  }

  void forge_to(Station& station) {
    Packet packet = recorded();
    const std::size_t position = script_.below(128);
    const Bytes patch = script_.bytes(script_.below(8));
    packet.bytes.resize(
        std::max(script_.flag() ? 0 : packet.bytes.size(), position + patch.size()));
    std::copy(patch.begin(), patch.end(), packet.bytes.data() + position);
    const auto is_same = [&](const Packet& real) { return real.bytes == packet.bytes; };
    if (std::any_of(wire_.begin(), wire_.end(), is_same)) {
      return;
    }
    // The timers run first, so that whatever follows is the forgery's doing.
    station.read({});
    const auto effects = [&] {
      const EnvelopeStats stats = station.envelope->stats();
      return std::array{stats.packets_sent, stats.delivered, stats.handshakes, stats.key_exchanges,
                        stats.address_changes};
    };
    const auto before = effects();
    station.read({packet});
    require(effects() == before, "a forgery gets no reply, and changes nothing");
  }

  void abuse_key() {
    const std::optional<Address> guest_before = host_.envelope->network_address(guest_.id);
    std::vector<Packet> packets;
    for (std::size_t count = 1 + script_.below(4); count > 0; --count) {
      const std::uint64_t from = script_.below(4) == 3 ? guest_.id : key_holder_id;
      packets.push_back({from, host_id, key_holder_.make_packet(script_)});
      wire_.push_back({from, outsider_id, packets.back().bytes});
    }
    host_.read(std::move(packets));
    require(host_.envelope->network_address(guest_.id) == guest_before,
            "one peer cannot move another");
  }

  void check_recovery() {
    host_.from_partner = guest_.from_partner = 0;
    passed_ = {wire_.size(), wire_.size()};
    const Duration deadline = clock_.now() + 5s;
    while (host_.from_partner == 0 || guest_.from_partner == 0) {
      require(clock_.now() < deadline, "left in peace, honest peers talk again within 5 s");
      host_.send(guest_.id);
      guest_.send(host_id);
      exchange();
      clock_.time += 100ms;
    }
  }

  Choices script_;
  test::ManualClock clock_;
  std::vector<Packet> wire_;  // All that was ever sent.
  std::array<std::size_t, 2> passed_{};
  KeyHolder key_holder_;
  Station host_;
  Station guest_;
  bool host_calls_;  // Whether it is told where its peers are.
  int bursts_ = 0;
};

}  // namespace

bool fuzz_envelope(Bytes input) {
  test::restart_randomness();
  return Siege(input).play();
}

}  // namespace rollback::fuzz
