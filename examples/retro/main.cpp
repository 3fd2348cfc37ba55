// A libretro front end: any core, on this machine or online. See docs/retro.md.

#include <exception>
#include <iostream>

#include "common/plain_text.hpp"
#include "retro/files.hpp"
#include "retro/front_end.hpp"

namespace retro {
namespace {

using rollback::Result;

Result<void> load_savestate(Core& core, const Terms& terms, const std::string& path) {
  auto state = read_file("the savestate", path, 64);
  if (!state) {
    return state.error();
  }
  // A core may read as much as it would write, whatever size it is told.
  const std::size_t size = state->size();
  state->resize(std::max(size, terms.state_size));
  if (!core.load(std::span(*state).first(size))) {
    return rollback::Error(rollback::ErrorCode::wrong_game, core.name, " cannot load \"", path,
                           "\" as a savestate of this game");
  }
  return {};
}

// A host would otherwise find out only when its guest has come.
Result<void> check_new_file(const std::string& name) {
  const std::filesystem::path path = std::filesystem::current_path() / path_of(name);
  std::error_code error;
  if (exists(path, error)) {
    return rollback::Error(rollback::ErrorCode::file_exists, "\"", name,
                           "\" already exists; give --record a new name");
  }
  if (!is_directory(path.parent_path(), error)) {
    return rollback::Error(rollback::ErrorCode::file_not_found, "the folder for \"", name,
                           "\" does not exist");
  }
  return {};
}

Result<bool> run(const Options& options) {
  if (!options.record_file.empty()) {
    if (const Result<void> is_new = check_new_file(options.record_file); !is_new) {
      return is_new.error();
    }
  }
  const std::string system_folder =
      options.system_folder.empty()
          ? utf8_of((std::filesystem::current_path() / path_of(options.game)).parent_path())
          : options.system_folder;
  const auto core = Core::open(options.core, options.game, system_folder);
  if (!core) {
    return core.error();
  }
  Emulator emulator(**core);
  emulator.check = options.check;
  const Result<Terms> terms = Terms::of(**core, emulator, options.game);
  if (!terms) {
    return terms.error();
  }
  if (options.corrupt_at > 0 && (*core)->memory().empty()) {
    return rollback::Error(rollback::ErrorCode::invalid_argument,
                           "--corrupt-at needs a core that shows the console's memory");
  }
  if (!options.state_file.empty()) {
    if (const Result<void> loaded = load_savestate(**core, *terms, options.state_file); !loaded) {
      return loaded.error();
    }
  }
  const auto window = options.headless ? std::unique_ptr<Window>() : Window::open(**core);
  if (!window) {
    return window.error();
  }
  FrontEnd front(options, **core, emulator, *terms, window->get());
  front.say(terms->game_name + " on " + terms->core + ", with states of " +
            std::to_string(terms->state_size) + " bytes");
  if ((*core)->memory().empty() && options.check == Check::memory) {
    front.say(
        "This core does not show the console's memory, so its whole state stands in for that.");
  }
  return options.relay.empty() && !options.invite ? play_offline(front) : play_online(front);
}

}  // namespace
}  // namespace retro

int main(int argc, char** argv) try {
  const auto parsed = retro::parse_options(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) {
    return *exit_code;
  }
  const rollback::Result<bool> went_well = retro::run(std::get<retro::Options>(parsed));
  if (!went_well) {
    std::cerr << "retro: " << common::plain_text(std::string(went_well.error().message())) << '\n';
    return 2;
  }
  return *went_well ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << "retro: " << common::plain_text(failure.what()) << '\n';
  return 2;
}
