// duel, in a window. To see how it uses the SDK, read local_play.cpp and match.cpp first.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

#include <SDL.h>  // On Windows it renames main, and gives it UTF-8 arguments.

#include "window/menus.hpp"
#include "window/modes.hpp"
#include "window/notices.hpp"

namespace duel {
namespace {

void start_sdl() {
  const bool started = SDL_Init(SDL_INIT_VIDEO) == 0;
  // With no display, SDL falls back on a driver that shows nothing.
  const std::string_view driver = started ? SDL_GetCurrentVideoDriver() : "";
  if (!started || driver == "offscreen" || driver == "dummy") {
    throw std::runtime_error(std::string("cannot open a window: ") +
                             (started ? "there is no display" : SDL_GetError()) +
                             ". duel_headless and scripts/demo need none.");
  }
  SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER);  // Without it there is still the keyboard.
  SDL_StopTextInput();
}

// From the menu, a mode asks for its details even if it knows some.
rollback::Result<void> run_mode(App& app, const std::string& mode, bool from_menu) {
  Options& options = app.options;
  if (mode == "bot" || mode == "versus") {
    return play_locally(app, mode == "bot");
  }
  if (mode == "lan") {
    return play_on_lan(app);
  }
  if (mode == "rejoin") {
    return rejoin(app);
  }
  if (mode == "replay") {
    const std::optional<std::string> file =
        from_menu || options.replay_file.empty() ? choose_replay(app) : options.replay_file;
    return file ? watch_replay(app, *file) : rollback::Result<void>();
  }
  const Role guest = mode == "join" ? Role::guest : Role::spectator;
  const Role role = mode == "host" ? Role::host : guest;
  Destination& where = role == Role::host ? options.hosting : options.joining;
  const bool knows_room = !from_menu && !(role == Role::host ? where.relay : where.invite).empty();
  return knows_room || ask_for_room(app, role, where) ? play_online(app, role, where)
                                                      : rollback::Result<void>();
}

void run(const Options& options) {
  start_sdl();
  App app(options);
  bool from_menu = options.mode.empty();
  for (std::string mode = from_menu ? choose_mode(app, "") : options.mode; !mode.empty();
       mode = choose_mode(app, mode)) {
    app.canvas.set_title("duel: " + mode);
    if (const rollback::Result<void> done = run_mode(app, mode, from_menu); !done) {
      show_message(app, "Cannot go on", explain(done.error()));
    }
    app.canvas.set_title("duel");
    from_menu = true;
  }
}

}  // namespace
}  // namespace duel

int main(int argc, char** argv) {
  int status = EXIT_SUCCESS;
  try {
    const auto options = duel::parse_options({argv, static_cast<std::size_t>(argc)});
    if (!options) {
      std::fprintf(stderr, "duel: %s; see duel --help\n",
                   std::string(options.error().message()).c_str());
      return 2;
    }
    if (options->help) {
      std::fwrite(duel::usage.data(), 1, duel::usage.size(), stdout);
      return EXIT_SUCCESS;
    }
    duel::run(*options);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "duel: %s\n", failure.what());
    SDL_ShowSimpleMessageBox(SDL_MESSAGEBOX_ERROR, "duel", failure.what(), nullptr);
    status = EXIT_FAILURE;
  }
  SDL_Quit();
  return status;
}
