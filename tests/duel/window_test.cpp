// The real program in a real window, played with key presses from the X server.

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <string>

#include <rollback/p2p_session.hpp>
#include <rollback/replay.hpp>
#include <rollback/replay_writer.hpp>

#include "online/terms.hpp"
#include "tests/duel/desktop.hpp"
#include "tests/sockets/lan/namespaces.hpp"

namespace rollback::test {
namespace {

namespace button = duel::button;

Words duel_with(const TemporaryFolder& folder, const Words& arguments) {
  return Words{"env",
               "XDG_DATA_HOME=" + (folder / "data").string(),
               DUEL_PROGRAM,
               "--scale",
               "1",
               "--replays",
               folder / "replays"} +
         arguments;
}

void press(const Program& program, const std::string& keys) {
  Desktop::send(program, "key --delay 40 " + keys);
}

// One slot's buttons on each frame of the replay that the program saves next.
using Buttons = std::vector<std::uint16_t>;

std::array<Buttons, 2> recorded_by(Program& program) {
  const Result<Replay> replay = Replay::open(program.expect("replay: "));
  REQUIRE(replay);
  CHECK(replay->problem().empty());
  std::array<Buttons, 2> slots;
  for (Frame frame = 0; frame < replay->info().frame_count; ++frame) {
    for (std::size_t slot = 0; slot < 2; ++slot) {
      duel::Input input;
      std::memcpy(&input, replay->frame(frame)->inputs()[slot].bytes.data(), sizeof(input));
      slots[slot].push_back(input.buttons());
    }
  }
  return slots;
}

// On a busy machine, several keys may fall into one frame.
bool has_exactly_in_order(const Buttons& frames, const Buttons& expected) {
  auto at = frames.begin();
  int all = 0;
  for (const std::uint16_t wanted : expected) {
    at = std::find_if(at, frames.end(), [&](int held) { return (held & wanted) != 0; });
    all |= wanted;
  }
  return at != frames.end() &&
         std::ranges::all_of(frames, [&](int held) { return (held & ~all) == 0; });
}

TEST_CASE("the bot plays, two people share a keyboard, and they steer the replay" *
          doctest::test_suite("window")) {
  const Desktop desktop;
  const TemporaryFolder folder;
  // The bot gets on with its match meanwhile.
  Program solo(duel_with(folder, {"bot"}));
  solo.expect("Choose your fighter");
  press(solo, "Return Return");
  CHECK(solo.expect("match: ") == "MONK against MONK");
  press(solo, "Right f");

  Program game(duel_with(folder, {}));
  game.expect("Main menu");
  press(game, "Down Return Right Return Left Return");
  CHECK(game.expect("match: ") == "RUNNER against BRAWLER");
  press(game, "a d s w f g h space m slash period comma Up Down Right Left F1 Escape");
  Buttons order{button::left,  button::right, button::down,     button::up,
                button::punch, button::sweep, button::fireball, button::guard};
  const std::array<Buttons, 2> slots = recorded_by(game);
  CHECK(has_exactly_in_order(slots[0], order));
  std::ranges::reverse(order);
  CHECK(has_exactly_in_order(slots[1], order));

  game.expect("Main menu");
  press(game, "Up Up Up Return Return space Home period period comma Up Right");
  const std::string of_all = " of " + std::to_string(slots[0].size());
  for (const char* frame : {"0", "1", "2", "1"}) {
    game.expect("Paused, frame " + (frame + of_all) + ", speed 1");
  }
  game.expect("Paused, frame 1" + of_all + ", speed 2");
  game.expect("Paused, frame " + std::to_string(std::min<std::size_t>(181, slots[0].size())) +
              of_all);

  // Taking over makes a replay of its own, and then returns to the same place.
  press(game, "Home period period period Return");
  CHECK(game.expect("Taking over at frame ") == "3");
  press(game, "g Return");
  game.expect("Player 1 paused the match.");
  press(game, "Return");
  game.expect("Player 1 is no longer pausing");
  press(game, "Escape");
  const std::string taken = game.expect("replay: ");
  CHECK(Replay::open(taken)->info().first_frame == 3);
  press(game, "period");
  game.expect("Paused, frame 4" + of_all);
  press(game, "Escape Return Return Right");
  game.expect("Replay, frame ");
  CHECK_FALSE(game.has_said("out of sync"));
  CHECK_FALSE(game.has_said("Cannot go on"));

  CHECK(game.stop());

  press(solo, "F1 Escape");
  const std::array<Buttons, 2> against_bot = recorded_by(solo);
  CHECK(has_exactly_in_order(against_bot[0], {button::right, button::punch}));
  CHECK(std::ranges::any_of(against_bot[1], [](int held) { return held != 0; }));
  CHECK(solo.stop());
}

TEST_CASE("a host, a guest and a late spectator agree" * doctest::test_suite("window")) {
  const Desktop desktop;
  const TemporaryFolder folder;
  Program relay({ROLLBACK_PROGRAM, "relay", "--listen", "127.0.0.1:0"});
  const std::string address = relay.expect("listening on ");
  const std::string sound = folder / "sound";
  Program host(Words{"env", "SDL_AUDIODRIVER=disk", "SDL_DISKAUDIOFILE=" + sound} +
               duel_with(folder, {"host", "--relay", address, "--quick", "--round-trip", "60"}));
  const std::string invite = host.expect("invite: ");

  // The guest has only the invite, from the clipboard. What it types as a relay, it takes back.
  Program guest(duel_with(folder, {"join"}));
  guest.expect("Which room?");
  press(guest, "Tab x BackSpace Tab BackSpace ctrl+v Return");
  guest.expect("Choose your fighter");
  press(guest, "Right Return");
  host.expect("Your opponent is ready.");
  press(host, "Return");
  CHECK(guest.expect("match: ") == "MONK against RUNNER");
  host.expect("Player 2 is connected.");
  guest.expect("Player 1 is connected.");
  press(guest, "f g");  // Attacks, which a stall does not lose.

  Program spectator(
      duel_with(folder, {"watch", "`" + invite + "`\n", "--relay", "<" + address + ">"}));
  host.expect("A spectator is watching.");
  for (int volley = 0; volley < 200 && !host.has_said("result: "); ++volley) {
    Desktop::send(host, "key --delay 150 h h h");
  }
  const std::string result = host.expect("result: ");
  CHECK(result.starts_with("2-"));
  CHECK(guest.expect("result: ") == result);
  CHECK(spectator.expect("result: ") == result);
  const auto played = [&](Program& program) {
    std::array<Buttons, 2> slots = recorded_by(program);
    const std::size_t frames = std::stoul(result.substr(result.find("frame ") + 6)) + 1;
    for (Buttons& slot : slots) {
      REQUIRE(slot.size() >= frames);
      slot.resize(frames);
    }
    return slots;
  };
  const std::array<Buttons, 2> slots = played(host);
  CHECK(has_exactly_in_order(slots[0], {button::fireball}));
  CHECK(has_exactly_in_order(slots[1], {button::punch, button::sweep}));
  CHECK(played(guest) == slots);
  CHECK(played(spectator) == slots);
  CHECK(read_file(sound).find_first_not_of('\0') != std::string::npos);

  for (Program* player : {&guest, &host}) {
    press(*player, "Return");
    player->expect("Choose your fighter");
    press(*player, "Right Return");
  }
  for (Program* program : {&host, &guest, &spectator}) {
    CHECK(program->expect("match: ") == "RUNNER against BRAWLER");
    program->expect(" is connected.");
  }
  CHECK(guest.stop());
  host.expect("Player 2 left the match.");
  spectator.expect("A player left before the end.");
  CHECK_FALSE(host.has_said("out of sync"));
  CHECK(host.stop());
  CHECK(spectator.stop());
}

TEST_CASE("players pause for each other, and a guest that is killed rejoins" *
          doctest::test_suite("window")) {
  const Desktop desktop;
  const TemporaryFolder folder;
  const std::string ticket = folder / "data/rollback/duel/rejoin.txt";
  Program relay({ROLLBACK_PROGRAM, "relay", "--listen", "127.0.0.1:0"});
  const std::string address = relay.expect("listening on ");
  Program host(duel_with(folder, {"host", "--relay", address}));
  Program guest(duel_with(folder, {"join", host.expect("invite: ")}));
  guest.expect("Choose your fighter");
  press(guest, "Return");
  press(host, "Return");
  host.expect("Player 2 is connected.");
  guest.expect("Player 1 is connected.");

  press(guest, "f f f Return");
  host.expect("Player 2 paused the match.");
  guest.expect("Player 2 paused the match.");
  press(guest, "Return");
  host.expect("Player 2 is no longer pausing");

  using std::filesystem::perms;
  CHECK(std::filesystem::status(ticket).permissions() == (perms::owner_read | perms::owner_write));
  kill(std::stoi(guest.id()), SIGKILL);
  Program again(duel_with(folder, {}));
  again.expect("Main menu");
  press(again, "Return");
  host.expect("Waiting for Player 2 to rejoin");
  again.expect("Entered the match at frame ");
  host.expect("Player 2 joined the match.");
  press(host, "Return");
  again.expect("Player 1 paused the match.");

  CHECK(again.stop());
  host.expect("A player left before the end.");
  CHECK_FALSE(std::filesystem::exists(ticket));
  CHECK_FALSE(host.has_said("out of sync"));
  CHECK(host.stop());
}

TEST_CASE("a LAN's guest and spectator pick a room from the list" *
          doctest::test_suite("window_lan")) {
  const Desktop desktop;
  const TemporaryFolder folder;
  const NetworkNamespace guests;
  const NetworkNamespace hosts;
  hosts.connect(guests, "wire", "10.1.0", true);
  guests.enter();
  Program guest(duel_with(folder, {}));
  guest.expect("Main menu");
  press(guest, "Down Down Return");
  guest.expect("Rooms on the LAN: 0");

  hosts.enter();
  Program host(duel_with(folder, {"lan"}));
  host.expect("Rooms on the LAN: 0");
  press(host, "Return");
  guest.expect("Rooms on the LAN: 1");
  press(guest, "Down Return");
  guest.expect("Choose your fighter");
  press(guest, "Right Return");
  host.expect("Your opponent is ready.");
  press(host, "Return");
  CHECK(guest.expect("match: ") == "MONK against RUNNER");
  host.expect("Player 2 is connected.");

  guests.enter();
  Program spectator(duel_with(folder, {"lan"}));
  spectator.expect("Rooms on the LAN: 1");
  press(spectator, "Down Right Return");
  CHECK(spectator.expect("match: ") == "MONK against RUNNER");
  host.expect("A spectator is watching.");
  CHECK(spectator.stop());
  CHECK(guest.stop());
  host.expect("Player 2 left the match.");

  // A room that is by invite only asks for it. The host has put it on the clipboard.
  press(host, "Escape");
  host.expect("Main menu");
  press(host, "Return Right Return");
  host.expect("invite: ");
  Program invited(duel_with(folder, {"lan"}));
  invited.expect("Rooms on the LAN: 1");
  press(invited, "Down Return");
  invited.expect("Which room?");
  press(invited, "Return");
  host.expect("2 people are in the room.");
  CHECK(host.stop());
}

void record_idle_match(const std::string& path, const Config& config, int players, Bytes metadata) {
  struct Idle : PlainGame<int, duel::Input> {
    void update(std::span<const duel::Input> /*inputs*/, const Step& /*step*/) override {}
  } game;
  Result<P2PSession> session = P2PSession::create_local(config, players);
  REQUIRE(session->start_recording({.metadata = metadata}));
  for (int frame = 0; frame < 5; ++frame) {
    REQUIRE(session->tick(game));
  }
  REQUIRE(ReplayWriter::create(path, IfExists::replace)->close(*session));
}

TEST_CASE("what cannot be used is refused in words" * doctest::test_suite("window")) {
  const Desktop desktop;
  const TemporaryFolder folder;
  const auto check_refusal = [&](const Words& arguments, std::string_view cause) {
    Program game(duel_with(folder, arguments));
    const std::string message = game.expect("Cannot go on: ");
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);
    press(game, "Return");
    game.expect("Main menu");
    CHECK(game.stop());
  };
  const std::string file = folder / "match.rbk";
  const duel::Terms terms;
  write_file(file, "This is a letter, and no replay.");
  check_refusal({"replay", file}, "not a replay");
  record_idle_match(file, terms.config(), 1, terms.bytes());
  check_refusal({"replay", file}, "another game");
  record_idle_match(file, terms.config(), 2, duel::Terms{{duel::Character{3}}}.bytes());
  check_refusal({"replay", file}, "another game");
  record_idle_match(file, duel::Game::config(), 2, terms.bytes());
  check_refusal({"replay", file}, "another game");

  check_refusal({"rejoin"}, "no match to rejoin");

  // This is no host name, so it is refused without a look-up.
  check_refusal({"host", "--relay", "what?!"}, "what?!");
  Program relay({ROLLBACK_PROGRAM, "relay", "--listen", "127.0.0.1:0"});
  check_refusal({"join", "rbinvite1-00", "--relay", relay.expect("listening on ")}, "room invite");

  const std::string released = read_file(ROLLBACK_SOURCE_DIR "/tests/release/fixtures/invite.txt");
  check_refusal({"join", released}, "names no relay");

  const auto failure = [](const Words& command) { return failure_of(command).value_or(""); };
  CHECK(failure({DUEL_PROGRAM, "--scale", "0"}).find("from 1 to 8") != std::string::npos);
  CHECK(failure({"env", "-u", "DISPLAY", "SDL_VIDEODRIVER=offscreen", DUEL_PROGRAM})
            .find("cannot open a window") != std::string::npos);
}

}  // namespace
}  // namespace rollback::test
