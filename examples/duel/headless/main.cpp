// One side of an online match, with no window. Only examples/transports knows which transport
// carries it.

#include <exception>
#include <iostream>

#include "common/key_file.hpp"
#include "common/plain_text.hpp"
#include "headless/direct.hpp"
#include "headless/offline.hpp"
#include "headless/options.hpp"
#include "headless/room_series.hpp"
#include "transports/transport.hpp"

namespace duel {
namespace {

using rollback::Result;

Result<bool> play_online(const Options& options) {
  const std::uint64_t own_id =
      options.watches ? spectator_id : static_cast<std::uint64_t>(options.slot);
  transports::Transport::Config config{
      .name = options.transport,
      .bind = options.bind,
      .own_id = own_id,
      .impairment = {.seed = (2 * options.seed) + own_id, .conditions = options.link.conditions()}};
  if (!options.identity_file.empty()) {
    const auto identity =
        common::read_key<rollback::Identity>(options.identity_file, "--identity", "identity");
    if (!identity) {
      return identity.error();
    }
    config.identity = *identity;
  }
  const auto transport = transports::Transport::open(config);
  if (!transport) {
    return transport.error();
  }
  return options.relay.empty()
             ? meet_directly(options, **transport)
             : play_in_room(options, config.identity, (*transport)->plain_socket());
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
