#include "headless/direct.hpp"

#include <iostream>
#include <optional>
#include <string>

#include <rollback/udp_socket.hpp>

#include "common/key_file.hpp"
#include "headless/match.hpp"

namespace duel {
namespace {

using rollback::Address;
using rollback::Result;

Result<void> admit(transports::Transport& transport, std::uint64_t id, const auto& key,
                   const std::string& address) {
  if (!key) {
    return key.error();
  }
  if (address.empty()) {
    return transport.add_peer(id, *key, std::nullopt);
  }
  const Result<Address> resolved = rollback::UdpSocket::resolve(address);
  return resolved ? transport.add_peer(id, *key, *resolved) : resolved.error();
}

}  // namespace

Result<bool> meet_directly(const Options& options, transports::Transport& transport) {
  const auto peer_id =
      static_cast<std::uint64_t>(options.watches ? options.slot : 1 - options.slot);
  Result<void> added =
      options.peer_key.empty()
          ? admit(transport, peer_id,
                  common::read_key<rollback::PairKey>(options.key_file, "--key-file", "pair"),
                  options.peer)
          : admit(transport, peer_id, rollback::PublicKey::parse(options.peer_key), options.peer);
  if (added && !options.spectator_key.empty()) {
    added = admit(transport, spectator_id, rollback::PublicKey::parse(options.spectator_key), "");
  }
  if (!added) {
    return added.error();
  }
  std::cout << "listening on " << transport.local_address().to_string() << '\n' << std::flush;

  const Address peer = Address::from_id(peer_id);
  const Result<bool> finished = options.watches ? watch_match(options, transport.socket(), peer)
                                                : play_match(options, transport.socket(), peer);
  // The session only knows that nobody answered. The layers below often know why.
  if (const std::string cause = transport.explain_silence(peer_id); !cause.empty()) {
    std::cout << cause << '\n';
  }
  return finished;
}

}  // namespace duel
