// Two honest ChannelSockets on a network that the input controls, and a third peer that forges.

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include <rollback/channel_socket.hpp>

#include "codec/channel_packets.hpp"
#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "tests/support/manual_clock.hpp"

namespace rollback::fuzz {
namespace {

namespace side = codec::channel;

constexpr std::array<std::size_t, 2> channel_sizes{40, 3000};
constexpr std::uint64_t forger = 2;

struct Expected {
  Delivery delivery;
  ByteVector bytes;
};

struct ChannelEnd final : NonBlockingSocket, DatagramSink {
  void send_to(const Address& to, Bytes datagram) noexcept override {
    const test::UncountedAllocations bookkeeping;
    const std::optional<side::Packet> packet = side::decode(datagram);
    require(packet && datagram.size() <= 1200, "everything sent decodes and fits the socket");
    ++sent;
    if (to.id() != forger) {
      other->arriving.emplace_back(id, ByteVector(datagram.begin(), datagram.end()));
    } else if (const auto* probe = std::get_if<side::Probe>(&*packet)) {
      shown_to_forger = *probe;
    }
  }
  void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override {
    for (; max_attempts > 0 && !arriving.empty(); --max_attempts, arriving.pop_front()) {
      sink.deliver(Address::from_id(arriving.front().first), arriving.front().second);
    }
  }
  void deliver(const Address& from, Bytes datagram) noexcept override {
    require(from.id() == forger && datagram.size() <= socket->max_bulk_size(from),
            "a session gets only what was sent to it, within the limit");
  }

  std::uint64_t id = 0;
  ChannelEnd* other = nullptr;
  std::optional<ChannelSocket> socket;
  std::deque<std::pair<std::uint64_t, ByteVector>> arriving;
  std::array<std::deque<Expected>, 2> expected;
  std::array<std::vector<Expected>, 2> possible;
  side::Probe shown_to_forger;
  std::size_t sent = 0;
};

class ChannelScript {
public:
  ChannelScript() {
    for (std::uint64_t id = 0; ChannelEnd & end : ends_) {
      end.id = id++;
      end.other = &ends_[1 - end.id];
      end.socket = must(ChannelSocket::create({.channels = {channel_sizes[0], channel_sizes[1]},
                                               .max_state_size = 1,
                                               .max_peers = 2,
                                               .clock = &clock_,
                                               .seed = id},
                                              end));
      must(end.socket->add_peer(Address::from_id(1 - end.id)));
      must(end.socket->add_peer(Address::from_id(forger)));
    }
  }

  void act(Choices& choices) {
    ChannelEnd& end = ends_[choices.below(2)];
    const std::size_t action = choices.below(8);
    if (action <= 1) {
      clock_.time += std::chrono::milliseconds(choices.among({0, 16, 100, 1000}));
      poll(end);
    } else if (action == 2) {
      send(end, choices);
    } else if (action == 3) {
      read(end);
    } else if (action == 4 && !end.arriving.empty()) {
      const auto packet = end.arriving.begin() +
                          static_cast<std::ptrdiff_t>(
                              choices.below(std::min<std::size_t>(end.arriving.size(), 256)));
      withheld_[end.id].push_back(*packet);
      end.arriving.erase(packet);
    } else if (action == 5 && !withheld_[end.id].empty()) {
      end.arriving.push_back(withheld_[end.id][choices.below(256) % withheld_[end.id].size()]);
    } else if (action >= 6) {
      forge(end, choices);
    }
  }

  // Returns whether any message was carried.
  bool recover() {
    const auto waits = [](const ChannelEnd& end) {
      return !end.expected[0].empty() || !end.expected[1].empty();
    };
    for (int round = 0; std::ranges::any_of(ends_, waits); ++round) {
      require(round < 600, "every accepted message arrives once the network works");
      clock_.time += std::chrono::milliseconds(50);
      for (ChannelEnd& end : ends_) {
        poll(end);
        read(end);
      }
    }
    return carried_;
  }

private:
  static void poll(ChannelEnd& end) {
    end.sent = 0;
    without_allocating([&] {
      end.socket->receive(256, end);
      end.socket->flush();
    });
    require(end.sent <= std::size_t{2} * (64 + 2 + side::stream_count),
            "a poll's sends are capped");
  }

  void send(ChannelEnd& end, Choices& choices) {
    const std::size_t channel = choices.below(2);
    const std::size_t size = choices.among<std::size_t>({0, 1, 40, 1024, 1025, 3000});
    const Delivery delivery = choices.among({Delivery::reliable, Delivery::reliable_unordered,
                                             Delivery::sequenced, Delivery::unreliable});
    for (int copies = choices.among({1, 1, 40}); copies > 0; --copies) {
      const ByteVector message(size, static_cast<std::byte>(++serial_));
      const Result<void> sent = without_allocating([&] {
        return end.socket->send(Address::from_id(end.other->id), static_cast<int>(channel), message,
                                delivery);
      });
      if (sent && is_sure(delivery)) {
        end.other->expected[channel].push_back({delivery, message});
      } else if (sent) {
        end.other->possible[channel].push_back({delivery, message});
      }
    }
  }

  static bool is_sure(Delivery delivery) {
    return delivery == Delivery::reliable || delivery == Delivery::reliable_unordered;
  }

  void read(ChannelEnd& end) {
    while (const auto message = without_allocating([&] { return end.socket->next_message(); })) {
      const auto channel = static_cast<std::size_t>(message->channel);
      require(channel < 2 && message->bytes.size() <= (is_sure(message->delivery)
                                                           ? channel_sizes[channel]
                                                           : ChannelSocket::max_sequenced_size),
              "a message is within its channel's limit");
      if (message->from.id() != forger) {
        strike_off(end, *message);
        carried_ = true;
      }
    }
  }

  static void strike_off(ChannelEnd& end, const ChannelMessage& message) {
    const auto channel = static_cast<std::size_t>(message.channel);
    const auto is_it = [&](const Expected& sent) {
      return sent.delivery == message.delivery && same_bytes(sent.bytes, message.bytes);
    };
    if (is_sure(message.delivery)) {
      std::deque<Expected>& expected = end.expected[channel];
      const auto found = std::ranges::find_if(expected, is_it);
      require(found != expected.end(), "reliable messages arrive whole and once");
      require(found == expected.begin() || message.delivery == Delivery::reliable_unordered,
              "only an unordered message overtakes");
      expected.erase(found);
      return;
    }
    std::vector<Expected>& possible = end.possible[channel];
    const auto found = std::ranges::find_if(possible, is_it);
    require(found != possible.end(), "what arrives was sent, and a sequenced one never goes back");
    if (message.delivery == Delivery::sequenced) {
      const auto is_sequenced = [](const Expected& sent) {
        return sent.delivery == Delivery::sequenced;
      };
      possible.erase(std::remove_if(possible.begin(), found + 1, is_sequenced), found + 1);
    }
  }

  static void forge(ChannelEnd& end, Choices& choices) {
    static const ByteVector filler(side::fragment_size);
    side::Probe probe = end.shown_to_forger;
    probe.ids = {choices.among({7U, 7U, 8U}), probe.ids.sender};
    const auto stream = choices.among<std::uint8_t>({0, 1, 2, 8, 9});
    const auto number = (static_cast<std::uint32_t>(choices.below(256)) ^ 128U) - 128U;
    const Bytes body = Bytes(filler).first(choices.among<std::size_t>({0, 3, 41, 1024}));
    side::Packet packet = probe;
    switch (choices.below(7)) {
      case 0:
        packet = side::Fragment{probe.ids, stream, number, choices.flag(), body, choices.flag()};
        break;
      case 1:
        packet =
            side::Ack{probe.ids, stream, number, choices.number<std::uint32_t>(), choices.bytes(2)};
        break;
      case 2:
        packet = side::Sequenced{probe.ids, stream, number, body};
        break;
      case 3:  // Something for its acknowledgements to be about.
        static_cast<void>(end.socket->send(Address::from_id(forger), 1, body));
        end.socket->send_to(Address::from_id(forger), ByteVector(5000));
        return;
      case 6:
        packet = side::Unreliable{probe.ids, stream, body};
        break;
      default:
        break;
    }
    ByteVector bytes(1200);
    bytes.resize(side::encode(packet, bytes).size());
    if (choices.below(8) == 1) {
      const std::size_t offset = choices.below(256) % bytes.size();
      bytes[offset] = std::byte{choices.number<std::uint8_t>()};
    }
    end.arriving.emplace_back(forger, bytes);
  }

  test::ManualClock clock_;
  std::array<ChannelEnd, 2> ends_;
  std::array<std::vector<std::pair<std::uint64_t, ByteVector>>, 2> withheld_;
  std::uint8_t serial_ = 0;
  bool carried_ = false;
};

}  // namespace

bool fuzz_channel(Bytes input) {
  if (const std::optional<side::Packet> packet = side::decode(input)) {
    ByteVector again(input.size());
    require(same_bytes(side::encode(*packet, again), input), "a packet encodes to the same bytes");
  }
  ChannelScript script;
  for (Choices choices(input); !choices.empty();) {
    script.act(choices);
  }
  return script.recover();
}

}  // namespace rollback::fuzz
