#include "retro/options.hpp"

#include <map>

#include "common/command_line.hpp"

namespace retro {

std::variant<Options, int> parse_options(int argc, char** argv) {
  Options options;
  CLI::App app("Plays a game on a libretro core, on this machine or online.", "retro");
  common::set_up(app);
  app.add_option("CORE", options.core, "The core's library, such as nestopia_libretro.so")
      ->required();
  app.add_option("GAME", options.game, "The game's file, unpacked")->required();
  app.add_option("--system", options.system_folder,
                 "The folder with the core's firmware; without it, the game's")
      ->check(CLI::ExistingDirectory);
  auto* record = app.add_option("--record", options.record_file, "Write a replay to this new file");
  auto* relay = app.add_option("--relay", options.relay,
                               "Host online, through this host:port of `rollback relay`");
  auto* invite = app.add_option("--invite", options.invite,
                                "Join with what the host printed; --relay overrides its relay");
  auto* watch = app.add_flag("--watch", options.watch, "Only watch")->needs(invite);
  const auto* identity = app.add_option(
      "--identity", options.identity_file,
      "A file from `rollback keygen identity`; a guest that is restarted with it rejoins");
  app.add_option("--input-delay", options.input_delay,
                 "Frames between a press and its effect, online")
      ->check(CLI::Range(0, rollback::limits::max_input_delay));
  std::string check = "memory";
  const std::map<std::string, Check> checks{
      {"memory", Check::memory}, {"state", Check::state}, {"off", Check::off}};
  app.add_option("--check", check, "What is compared to find a desync; the host decides")
      ->check(CLI::IsMember({"memory", "state", "off"}))
      ->excludes(invite);
  auto* replay = app.add_option("--replay", options.replay_file, "Play this replay and check it")
                     ->excludes(relay, invite, record);
  app.add_option("--state", options.state_file,
                 "Start from this uncompressed savestate of the core")
      ->excludes(invite, replay);
  app.add_flag("--synctest", options.synctest, "Test whether the core can be rolled back")
      ->excludes(relay, invite, replay);
  app.add_flag("--headless", options.headless, "No window or sound, and offline no waiting");
  app.add_option("--bot", options.bot, "Press buttons at random, with this seed");
  const CLI::Range frames(1, 1'000'000'000);
  app.add_option("--frames", options.frames, "End after this many frames; both players give it")
      ->check(frames)
      ->default_str("")
      ->excludes(watch, replay);
  app.add_option("--corrupt-at", options.corrupt_at,
                 "Damage the console's memory at this frame, to try a repair")
      ->check(frames)
      ->default_str("");
  common::add_link_options(app, options.link);
  try {
    app.parse(argc, argv);
    if (relay->count() > 0 && options.relay.empty()) {
      throw CLI::ValidationError("--relay", "it is empty");
    }
    if (identity->count() > 0 && relay->count() + invite->count() == 0) {
      throw CLI::RequiresError("--identity", "--relay or --invite");
    }
    if (invite->count() > 0 && !options.invite) {
      throw CLI::ValidationError("--invite", "it is empty");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.check = checks.at(check);
  if (options.synctest) {
    options.bot = options.bot.value_or(1);
    options.frames = options.frames > 0 ? options.frames : 600;
  }
  return options;
}

}  // namespace retro
