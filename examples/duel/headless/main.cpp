// One side of an online match, with no window. The datagrams go
// session -> Room or EnvelopeSocket -> ImpairedSocket -> UdpSocket.

#include <charconv>
#include <exception>
#include <iostream>
#include <optional>

#include <rollback/envelope_socket.hpp>
#include <rollback/keys.hpp>
#include <rollback/simulator.hpp>
#include <rollback/udp_socket.hpp>

#include "common/key_file.hpp"
#include "common/plain_text.hpp"
#include "headless/match.hpp"
#include "headless/offline.hpp"
#include "headless/options.hpp"
#include "headless/room_series.hpp"

namespace duel {
namespace {

using rollback::Address;
using rollback::Result;
using rollback::UdpSocket;

Result<UdpSocket> bind(const std::string& text) {
  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  if (const auto parsed = std::from_chars(text.data(), end, port);
      parsed.ec == std::errc() && parsed.ptr == end) {
    return UdpSocket::bind(port);
  }
  const Result<Address> address = UdpSocket::resolve(text);
  return address ? UdpSocket::bind(*address) : address.error();
}

// The session only knows that nobody answered. The layers below often know why.
void explain_silence(const Result<void>& sending, const rollback::EnvelopeStats& envelope) {
  if (!sending) {
    std::cout << "Cannot send to the other side: " << sending.error().message() << ".\n";
  } else if (envelope.rejected.wrong_key > 0) {
    std::cout << "The other side has a different key.\n";
  } else if (envelope.rejected.wrong_receiver + envelope.rejected.unknown_peer > 0) {
    std::cout << "The other side took the same --slot.\n";
  } else if (envelope.packets_received == 0) {
    std::cout << "Nothing arrived. Check the address, the key, the slots and any firewall.\n";
  }
}

Result<bool> play_directly(const Options& options, const UdpSocket& udp,
                           rollback::NonBlockingSocket& socket) {
  const auto key = common::read_key<rollback::PairKey>(options.key_file, "--key-file", "pair");
  if (!key) {
    return key.error();
  }
  std::optional<Address> peer_address;
  if (!options.peer.empty()) {
    const auto resolved = UdpSocket::resolve(options.peer);
    if (!resolved) {
      return resolved.error();
    }
    peer_address = *resolved;
  }
  const auto own_id = static_cast<std::uint64_t>(options.slot);
  const std::uint64_t peer_id = 1 - own_id;
  auto envelope = rollback::EnvelopeSocket::create({.local_id = own_id, .max_peers = 1}, socket);
  if (!envelope) {
    return envelope.error();
  }
  if (const auto added = envelope->add_peer(peer_id, *key, peer_address); !added) {
    return added.error();
  }
  std::cout << "listening on " << udp.local_address().to_string() << '\n' << std::flush;

  const Result<bool> finished = play_match(options, *envelope, Address::from_id(peer_id));
  if (!envelope->is_established(peer_id)) {
    explain_silence(envelope->send_status(Address::from_id(peer_id)), envelope->stats());
  }
  return finished;
}

Result<bool> play_online(const Options& options) {
  auto udp = bind(options.bind);
  if (!udp) {
    return udp.error();
  }
  auto impaired = rollback::ImpairedSocket::create(
      {.seed = (2 * options.seed) + static_cast<std::uint64_t>(options.slot),
       .conditions = options.link.conditions()},
      *udp);
  if (!impaired) {
    return impaired.error();
  }
  const Result<bool> finished = options.relay.empty() ? play_directly(options, *udp, *impaired)
                                                      : play_in_room(options, *impaired);
  common::send_the_rest(*impaired);
  return finished;
}

Result<bool> run(const Options& options) {
  if (options.synctest) {
    return run_synctest(options);
  }
  return options.replay_file.empty() ? play_online(options) : play_replay(options);
}

}  // namespace
}  // namespace duel

int main(int argc, char** argv) try {
  const auto parsed = duel::parse_options(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) {
    return *exit_code;
  }
  const rollback::Result<bool> finished = duel::run(std::get<duel::Options>(parsed));
  if (!finished) {
    std::cerr << "duel_headless: " << finished.error().message() << '\n';
    return 2;
  }
  return *finished ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << "duel_headless: " << common::plain_text(failure.what()) << '\n';
  return 2;
}
