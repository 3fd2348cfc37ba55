#include "headless/options.hpp"

#include <map>
#include <vector>

#include <CLI/CLI.hpp>

#include <rollback/types.hpp>

#include "common/command_line.hpp"
#include "common/meeting.hpp"
#include "transports/transport.hpp"

namespace duel {
namespace {

// An invite's relay counts as --relay, which CLI11's needs() cannot say.
void settle_relay(const CLI::App& app, Options& options) {
  if (options.relay.empty() && !options.invite.empty()) {
    const rollback::Result<rollback::Address> named = common::find_relay("", options.invite);
    if (!named) {
      throw CLI::ValidationError("--invite", std::string(named.error().message()));
    }
    options.relay = named->to_string();
  }
  for (const char* name : {"--character", "--matches"}) {
    if (options.relay.empty() && app.count(name) > 0) {
      throw CLI::RequiresError(name, "--relay");
    }
  }
}

}  // namespace

std::variant<Options, int> parse_options(int argc, char** argv) {
  Options options;
  std::string key_file;
  std::string identity_file;
  std::string record_file;
  std::string incident_file;
  std::string replay_file;
  std::string bug = "none";
  const std::map<std::string, Bug> bugs{{"none", Bug::none},
                                        {"unsaved", Bug::unsaved},
                                        {"random", Bug::random},
                                        {"padding", Bug::padding},
                                        {"pointer", Bug::pointer}};
  CLI::App app("Plays one side of an encrypted online match of duel, with a bot at the controls.",
               "duel_headless");
  common::set_up(app);
  std::string character = "monk";
  std::map<std::string, Character> characters;
  for (const Traits& traits : roster) {
    characters.emplace(traits.name, static_cast<Character>(characters.size()));
  }
  auto* relay = app.add_option("--relay", options.relay,
                               "Meet at this host:port of `rollback relay`, with no key or --peer");
  auto* invite =
      app.add_option("--invite", options.invite, "What the host printed; without it, be the host");
  app.add_option("--character", character, "Whom to play")->check(CLI::IsMember(characters));
  app.add_option("--matches", options.matches, "The match and its rematches; both must agree")
      ->check(CLI::Range(1, 1000));
  auto* identity = app.add_option("--identity", identity_file,
                                  "A file from `rollback keygen identity`; in a room, a guest that "
                                  "is restarted with it rejoins");
  app.add_option("--wait-for-rejoin", options.rejoin_wait,
                 "Seconds that a crashed opponent has to come back; without --relay, both sides "
                 "must give it")
      ->check(CLI::Range(0, 600));
  app.add_flag("--rejoin", options.rejoins, "Get back into the running match after a crash")
      ->needs("--wait-for-rejoin")
      ->excludes(relay, invite);
  app.add_option("--speed", options.speed, "Play this many times as fast; both must agree")
      ->check(CLI::Range(1, 16));
  app.add_option("--slot", options.slot, "0 starts on the left, 1 on the right; one peer each")
      ->check(CLI::Range(0, 1));
  app.add_option("--bind", options.bind,
                 "A port on all interfaces, or an address such as 127.0.0.1:7000; "
                 "port 0 picks a free one");
  app.add_option("--peer", options.peer,
                 "The other side's host:port; without it, wait as the host");
  app.add_option("--key-file", key_file,
                 "A file with the key that both sides share, from `rollback keygen pair`");
  app.add_option("--peer-key", options.peer_key,
                 "The other side's key from `rollback keygen public`, instead of --key-file")
      ->needs(identity)
      ->excludes(relay, invite, "--key-file");
  app.add_option("--transport", options.transport, "The same on both sides; quic needs --peer-key")
      ->check(CLI::IsMember(
          std::vector<std::string>(transports::names.begin(), transports::names.end())))
      ->excludes(relay, invite);
  app.add_option("--spectator", options.spectator_key, "Let the owner of this public key watch")
      ->needs(identity)
      ->excludes(relay, invite);
  app.add_flag("--watch", options.watches, "Watch the player in --slot, who is at --peer")
      ->needs("--peer", "--peer-key")
      ->excludes("--rejoin", "--spectator");
  common::add_link_options(app, options.link);
  app.add_option("--input-delay", options.terms.input_delay,
                 "Frames between a press and its effect")
      ->check(CLI::Range(0, rollback::limits::max_input_delay));
  app.add_option("--seed", options.seed, "Seeds the bot and the simulated loss");
  app.add_flag("--quick", options.terms.quick,
               "A match of at most 15 seconds; both sides must agree");
  app.add_option("--record", record_file, "Write a replay to this new file");
  app.add_option("--incident", incident_file, "After a desync, write an incident to this new file");
  app.add_option("--bug", bug, "Plant a cause of desyncs")->check(CLI::IsMember(bugs));
  app.add_flag("--synctest", options.synctest, "Test the game for determinism instead of playing");
  app.add_option("--replay", replay_file, "Play this replay and check it instead of playing");
  try {
    app.parse(argc, argv);
    settle_relay(app, options);
    if (key_file.empty() && options.peer_key.empty() && options.relay.empty() &&
        !options.synctest && replay_file.empty()) {
      throw CLI::RequiredError("--relay or --key-file or --peer-key");
    }
    if (options.matches > 1 && !record_file.empty()) {
      throw CLI::ValidationError("--record", "a file holds one match, so leave out --matches");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.key_file = key_file;
  options.identity_file = identity_file;
  options.terms.allows_breaks = options.rejoin_wait > 0;
  options.record_file = record_file;
  options.incident_file = incident_file;
  options.replay_file = replay_file;
  options.bug = bugs.at(bug);
  options.character = characters.at(character);
  return options;
}

}  // namespace duel
