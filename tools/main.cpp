#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>
#include <memory>

#include <CLI/CLI.hpp>

#include <rollback/lan.hpp>

#include "tools/arguments.hpp"
#include "tools/commands.hpp"
#include "tools/format.hpp"
#include "tools/relay/relay.hpp"
#include "tools/sim/options.hpp"

namespace rollback::tool {
namespace {

void add_decode(CLI::App& app, int& status) {
  CLI::App* command =
      app.add_subcommand("decode", "Decode datagrams: one in hex on each line of standard input");
  const CLI::Option* hot_join = command->add_flag("--hot-join")->description("Admit tags 10 to 16");
  const CLI::Option* protocol =
      command->add_option("--protocol")
          ->description("native: also read the native protocol, whose Data looks like junk")
          ->check(CLI::IsMember({"v2", "native"}))
          ->default_str("v2");
  command->callback([&status, protocol, hot_join] {
    status = decode(protocol->as<std::string>() == "native", hot_join->count() > 0);
  });
}

void add_keygen(CLI::App& app, int& status) {
  static const std::map<std::string, KeyKind> kinds{
      {"pair", KeyKind::pair}, {"identity", KeyKind::identity}, {"public", KeyKind::public_key}};
  CLI::App* command = app.add_subcommand("keygen", "Print a key for the envelope");
  const CLI::Option* kind =
      command
          ->add_option("kind",
                       "pair: a new secret for two peers to share; identity: a player's new "
                       "secret; public: the public key of the identity on standard input")
          ->check(CLI::IsMember(kinds))
          ->default_str("pair");
  command->callback([&status, kind] { status = keygen(kinds.at(kind->as<std::string>())); });
}

std::filesystem::path path_of(const CLI::Option* option) {
  return path_of_utf8(option->results().front());
}

#ifdef ROLLBACK_HAS_RELAY
void add_relay(CLI::App& app, int& status) {
  CLI::App* command =
      app.add_subcommand("relay", "Forward datagrams between players who meet in rooms");
  const auto options = std::make_shared<RelayOptions>();
  command
      ->add_option("--listen", options->listen, "0.0.0.0:7500 or [::]:7500 serves other machines")
      ->type_name("IP:PORT")
      ->capture_default_str();
  for (const RelayLimit& limit : relay_limits) {
    command
        ->add_option(std::string(limit.flag), options->limits.*limit.field,
                     std::string(limit.meaning))
        ->check(CLI::Range(limit.low, limit.high))
        ->type_name("N")
        ->capture_default_str();
  }
  const CLI::Option* key = command->add_option("--ticket-key-file")
                               ->description("Admit only holders of a ticket made with this key")
                               ->type_name("FILE");
  const CLI::Option* metrics =
      command->add_option("--metrics")
          ->description("Serve /metrics and /health over HTTP; a port alone is on loopback")
          ->type_name("[IP:]PORT");
  command
      ->add_option("--drain", options->drain_seconds,
                   "Seconds that open rooms may go on after SIGTERM")
      ->check(CLI::Range(0U, 86400U))
      ->type_name("N")
      ->capture_default_str();
  CLI::Option* websocket =
      command->add_option("--websocket")
          ->description("Serve browsers too, without TLS; a port alone is on loopback")
          ->type_name("[IP:]PORT");
  command
      ->add_option("--allow-origin", options->allowed_origins,
                   "A site whose pages may connect, or any; without it, only localhost")
      ->type_name("ORIGIN")
      ->needs(websocket);
  command
      ->add_option("--trusted-proxy", options->trusted_proxies,
                   "Believe the X-Forwarded-For header from this address")
      ->type_name("IP")
      ->needs(websocket);
  command->callback([&status, options, key, metrics, websocket] {
    if (websocket->count() > 0) {
      options->websocket = websocket->results().front();
    }
    if (key->count() > 0) {
      options->ticket_key_file = path_of(key);
    }
    if (metrics->count() > 0) {
      options->metrics = metrics->results().front();
    }
    status = relay(*options);
  });
}

void add_ticket(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand("ticket", "Print a ticket for a relay that asks for one");
  const CLI::Option* key = command->add_option("--key-file")
                               ->description("The relay's --ticket-key-file")
                               ->type_name("FILE")
                               ->required();
  const CLI::Option* player = command->add_option("--player")
                                  ->description("Your own number for the ticket's holder")
                                  ->type_name("N")
                                  ->required();
  const auto seconds = std::make_shared<std::uint32_t>(300);
  command->add_option("--seconds", *seconds, "How long the ticket admits")
      ->check(CLI::Range(1U, 86400U))
      ->type_name("N")
      ->capture_default_str();
  command->callback([&status, key, player, seconds] {
    status = ticket(path_of(key), player->results().front(), *seconds);
  });
}
#endif

const CLI::Option* add_json_flag(CLI::App& command) {
  return command.add_flag("--json")->description("Print one JSON object");
}

Format format_of(const CLI::Option* json) {
  return json->count() > 0 ? Format::json : Format::text;
}

#ifdef ROLLBACK_HAS_RELAY
void add_lan(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand("lan", "List the rooms that are announced on the LAN");
  const auto options = std::make_shared<LanOptions>();
  options->port = LanConfig().beacon_port;
  command->add_option("--game", options->game, "Only this game's rooms")->type_name("NAME");
  command->add_option("--port", options->port, "The game's LanConfig::beacon_port")
      ->check(CLI::Range(1U, 65535U))
      ->type_name("N")
      ->capture_default_str();
  command->add_option("--seconds", options->seconds, "How long to listen")
      ->check(CLI::Range(1U, 86400U))
      ->type_name("N")
      ->capture_default_str();
  command->callback([&status, options, json = add_json_flag(*command)] {
    status = list_lan_rooms(*options, format_of(json));
  });
}
#endif

void add_replay(CLI::App& app, int& status) {
  CLI::App* replay = app.add_subcommand("replay", "Inspect replays and incident files");
  replay->require_subcommand(1);

  CLI::App* info = replay->add_subcommand("info", "Say what a file holds, and whether it is whole");
  const CLI::Option* file = info->add_option("file")->required();
  info->callback([&status, file, json = add_json_flag(*info)] {
    status = replay_info(path_of(file), format_of(json));
  });

  CLI::App* diff = replay->add_subcommand("diff", "Find where two machines' files of a match part");
  const CLI::Option* first = diff->add_option("a")->required();
  const CLI::Option* second = diff->add_option("b")->required();
  diff->callback([&status, first, second, json = add_json_flag(*diff)] {
    status = replay_diff(path_of(first), path_of(second), format_of(json));
  });

  CLI::App* verify = replay->add_subcommand("verify", "Check the signatures of a signed record");
  const CLI::Option* record = verify->add_option("file")->required();
  const CLI::Option* keys = verify->add_option("--key")
                                ->description("A player's public key; once for each slot, in order")
                                ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                                ->required();
  const CLI::Option* match =
      verify->add_option("--match-id")->description("The id that your server gave the match");
  const CLI::Option* seed =
      verify->add_option("--match-seed")
          ->description("The seed that it has to have; no substitute for the id");
  const CLI::Option* given =
      verify->add_flag("--accept-given-states")
          ->description("Accept the states that players took from others, at the start or a join");
  verify->callback([&status, record, keys, match, seed, given, json = add_json_flag(*verify)] {
    status = replay_verify(path_of(record),
                           {keys->results(), match->results(), seed->results(), given->count() > 0},
                           format_of(json));
  });
}

void add_sim(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand(
      "sim", "Play matches on a simulated network, and say which delay and window to ship");
  for (const sim::Option& option : sim::options()) {
    CLI::Option* added = option.value == nullptr
                             ? command->add_flag(option.name)->disable_flag_override()
                             : command->add_option(option.name)->type_name(option.value);
    added->description(option.help)->group(option.group);
  }
  command->callback([&status, command] {
    sim::Arguments arguments;
    for (const sim::Option& option : sim::options()) {
      if (const CLI::Option* given = command->get_option(option.name); given->count() > 0) {
        arguments[option.name] = given->results().front();
      }
    }
    status = sim::run(arguments);
  });
}

int run(int argc, char** argv) {
  CLI::App app("Tools for games that use the rollback SDK", "rollback");
  app.set_version_flag("--version", ROLLBACK_VERSION);
  app.require_subcommand(1);
  // CLI11 repeats the argument that it did not expect.
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return CLI::FailureMessage::help(failed, {error.get_name(), detail::printable(error.what())});
  });
  int status = exit_ok;
  add_decode(app, status);
  add_keygen(app, status);
#ifdef ROLLBACK_HAS_RELAY
  add_lan(app, status);
  add_relay(app, status);
  add_ticket(app, status);
#endif
  add_replay(app, status);
  add_sim(app, status);
  try {
    std::vector<std::string> arguments = utf8_arguments(argc, argv);
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_ok : exit_usage;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    return fail("cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace rollback::tool

int main(int argc, char** argv) {
  try {
    return rollback::tool::run(argc, argv);
  } catch (const std::exception& error) {
    return rollback::tool::fail(error.what());
  }
}
