#include <doctest/doctest.h>

#include <rollback/replay_writer.hpp>

#include "rules/bot.hpp"
#include "rules/buggy_game.hpp"
#include "tests/replay/fed_recording.hpp"
#include "tests/support/match.hpp"
#include "tests/support/seeds.hpp"
#include "tests/tools/tool.hpp"

namespace rollback::test {
namespace {

std::string argument(const std::filesystem::path& path) {
  return " \"" + path.string() + '"';
}

// Two bots play duel with the random bug; each side writes an incident once it sees the desync.
void write_incidents(const TemporaryFolder& folder, std::uint64_t seed) {
  SimulatedNetwork network = must(SimulatedNetwork::create(
      {.seed = seed, .conditions = {.delay = 50ms, .jitter = 20ms, .loss = 0.2}}));
  Config config = duel::BuggyGame::config();
  config.clock = &network.clock();
  config.seed = seed;
  struct Side {
    duel::BuggyGame game;
    duel::Bot bot;
    P2PSession session;
  };
  std::vector<Side> sides;
  for (std::uint32_t slot = 0; slot < 2; ++slot) {
    std::vector players(2, Player::remote(Address::from_id(1 - slot)));
    players[slot] = Player::local();
    sides.push_back({duel::BuggyGame({}, duel::Bug::random, slot), duel::Bot(slot, seed),
                     must(P2PSession::create(config, players,
                                             *must(network.add_socket(Address::from_id(slot)))))});
    must(sides.back().session.start_recording());
  }
  for (int tick = 0; tick < 1200; ++tick) {
    network.advance(16'666'667ns);
    for (int slot = 0; Side & side : sides) {
      must(side.session.set_input(slot++, bytes_of(side.bot.play(side.game.state))));
      must(side.session.tick(side.game));
    }
  }
  must(write_incident(folder / "a.rbk", sides[0].session, sides[0].game));
  must(write_incident(folder / "b.rbk", sides[1].session, sides[1].game));
}

struct Recording {
  Frame frames = 200;
  Frame odd_input_at = no_frame;
  std::optional<Frame> corrupt_from{};
  std::string content_id = "game 1";
  std::string metadata{};
  std::size_t max_state_size = 16;
  int fps = 60;
  int max_prediction = 8;
  int checksum_interval = 60;
  double exact_fps = 0;
};

std::string record(const std::filesystem::path& path, const Recording& recording) {
  Config config = MatchSetup().config;
  config.input_delay = 0;
  config.max_state_size = recording.max_state_size;
  config.content_id = recording.content_id;
  config.fps = recording.fps;
  config.exact_fps = recording.exact_fps;
  config.max_prediction = recording.max_prediction;
  config.checksum_interval = recording.checksum_interval;
  P2PSession session = must(P2PSession::create_local(config, 2));
  must(session.start_recording({.metadata = std::as_bytes(std::span(recording.metadata))}));
  HashGame game;
  game.corrupt_from = recording.corrupt_from;
  must(session.finish(recording.frames - 1));
  while (!session.end_reason()) {
    const bool odd = session.current_frame() == recording.odd_input_at;
    must(session.set_input(1, from_hex(odd ? "0000beef" : "01020304")));
    must(session.tick(game));
  }
  must(must(ReplayWriter::create(path)).close(session));
  return argument(path);
}

TEST_CASE("an online desync is traced to its field from the two incident files alone") {
  for (std::uint64_t seed = 1; seed <= seeds(8); ++seed) {
    const TemporaryFolder folder;
    write_incidents(folder, seed);
    const std::string files = argument(folder / "a.rbk") + argument(folder / "b.rbk");
    const CommandResult diff = tool("replay diff" + files);
    INFO(diff.output << diff.errors);
    CHECK(diff.status == 3);
    CHECK(has(diff.output, "only the states differ"));
    CHECK(has(diff.output, "].health is "));
    CHECK(has(tool("replay diff --json" + files).output, R"("fields": [{"name": "fighters[)"));
    CHECK(has(tool("replay info" + argument(folder / "a.rbk")).output, ", with slot 1\n"));
  }
}

TEST_CASE("an incident that was cut short before its frames still names the field") {
  const TemporaryFolder folder;
  write_incidents(folder, 1);
  const std::string whole = read_file(folder / "b.rbk");
  const std::size_t first_frames = whole.find("FRMS");
  for (const std::size_t size : {first_frames, whole.find("FRMS", first_frames + 1)}) {
    write_file(folder / "b.rbk", whole.substr(0, size));
    const CommandResult diff =
        tool("replay diff" + argument(folder / "a.rbk") + argument(folder / "b.rbk"));
    INFO(diff.output << diff.errors);
    CHECK(diff.status == 3);
    CHECK(has(diff.output, "not all the inputs before it are in both files"));
    CHECK(has(diff.output, "].health is "));
  }
}

TEST_CASE("diff says whether the inputs differed, only the states, or nothing") {
  const TemporaryFolder folder;
  const std::string base = "replay diff" + record(folder / "base one.rbk", {});
  const std::string odd = record(folder / "odd.rbk", {.odd_input_at = 70});
  CHECK(tool(base + odd).output ==
        "The files part at frame 70, where the inputs differ.\n"
        "frame 70: slot 1 is 01020304 in A, 0000beef in B\n"
        "Machines in one match confirm the same inputs, so these may be different matches.\n");
  CHECK(tool(base + odd + " --json").output ==
        R"({"difference": "inputs", "frame": 70, "last_agreed_checksum": 60, )"
        R"("first_shared_frame": 0, "last_shared_frame": 199, )"
        R"("inputs": [{"name": "slot 1", "a": "01020304", "b": "0000beef"}], )"
        R"("state_frame": null, "fields": [], "more_fields": false, )"
        R"("a_condition": "complete", "b_condition": "complete", )"
        R"("settings": [], "metadata_differs": false})"
        "\n");
  CHECK(
      tool(base + record(folder / "state.rbk", {.odd_input_at = 120, .corrupt_from = 61})).output ==
      "The files part at frame 120. The inputs are equal up to there, so only the states "
      "differ.\nThe last equal checksum is that of frame 60.\n"
      "Naming the fields takes an incident file from each machine.\n");

  const CommandResult same = tool(base + record(folder / "short.rbk", {.frames = 130}));
  CHECK(same.status == 0);
  CHECK(same.output ==
        "The files agree on frames 0 to 129: all inputs, and 2 checksums.\n"
        "States are compared only up to frame 120, the last with a checksum in both files.\n");
  CHECK(has(tool(base + record(folder / "shorter.rbk", {.frames = 50})).output,
            "No state is compared: the files have no checksum of the same frame.\n"));

  const CommandResult other = tool(base + record(folder / "other.rbk", {.content_id = "game 2"}));
  CHECK(other.status == 1);
  CHECK(has(other.errors, "different games"));

  // Each machine chooses its own room for a state.
  CHECK(tool("replay diff" + record(folder / "16.rbk", {.content_id = ""}) +
             record(folder / "32.rbk", {.content_id = "", .max_state_size = 32}))
            .status == 0);
}

TEST_CASE("diff says when the files seem to be of different matches") {
  const TemporaryFolder folder;
  const std::string base = "replay diff" + record(folder / "base.rbk", {.metadata = "stage 1"});
  const std::string other = record(folder / "other.rbk", {.odd_input_at = 70,
                                                          .metadata = "stage 1",
                                                          .fps = 30,
                                                          .max_prediction = 4,
                                                          .checksum_interval = 20});
  CHECK(tool(base + other)
            .output.starts_with(
                "The files are of different matches: settings that all machines share differ.\n"
                "fps is 60 in A, 30 in B\n"
                "max_prediction is 8 in A, 4 in B\n"
                "checksum_interval is 60 in A, 20 in B\n"
                "The files part at frame 70"));
  CHECK(has(tool(base + other + " --json").output,
            R"("settings": [{"name": "fps", "a": "60", "b": "30"}, {"name": "max_prediction")"));

  const std::string stage = record(folder / "stage.rbk", {.metadata = "stage 2"});
  const CommandResult text = tool(base + stage);
  CHECK(text.status == 0);
  CHECK(text.output.starts_with("The metadata differs, so the files may be of different matches"));
  CHECK(has(tool(base + stage + " --json").output, R"("settings": [], "metadata_differs": true)"));
}

TEST_CASE("diff names frame 0 and its field when the games began in different states") {
  const TemporaryFolder folder;
  for (const std::uint64_t number : {1U, 2U}) {
    FedRecording recording;
    recording.game.number = number;
    recording.keep_first_state();
    recording.play_to(70);
    recording.dispute(0);
    recording.play_to(700);
    must(write_incident(folder / std::to_string(number), recording.session, recording.game));
  }
  const std::string diff = "replay diff" + argument(folder / "1") + argument(folder / "2");
  CHECK(tool(diff).output ==
        "The files part at frame 0: the games began in different states.\n"
        "frame 0: number is 1 in A, 2 in B\n");
  CHECK(has(tool(diff + " --json").output, R"({"difference": "states", "frame": 0, )"));
}

TEST_CASE("info and diff give a frame rate that is not whole") {
  const TemporaryFolder folder;
  const std::string whole = record(folder / "whole.rbk", {});
  const std::string exact = record(folder / "exact.rbk", {.exact_fps = 59.7275});
  CHECK(has(tool("replay info" + exact).output, "settings    59.7275 fps, "));
  CHECK(has(tool("replay info --json" + exact).output, R"("exact_fps": 59.7275,)"));
  CHECK(has(tool("replay info --json" + whole).output, R"("exact_fps": 60,)"));
  CHECK(has(tool("replay diff" + whole + exact).output, "exact_fps is 60 in A, 59.7275 in B\n"));
}

TEST_CASE("info lists the states that a replay holds") {
  const TemporaryFolder folder;
  FedRecording recording({.keyframe_interval = 60});
  recording.begin_with(0, 1);
  recording.play_to(70);
  recording.repair(2);
  recording.play_to(130);
  must(must(ReplayWriter::create(folder / "r.rbk")).close(recording.session));
  const std::string info = "replay info" + argument(folder / "r.rbk");
  CHECK(has(tool(info).output,
            "begins      from a state of 8 bytes\n"
            "repair      before frame 70, to a state of 8 bytes\n"
            "keyframes   2\n"));
  CHECK(has(tool(info + " --json").output,
            R"("start_state_size": 8, "repairs": [70], "keyframe_count": 2})"));
}

TEST_CASE("metadata stays text in a terminal and in JSON") {
  const TemporaryFolder folder;
  const std::string metadata("Zo\xC3\xAB \"\x1B[2J\"\n\0\xFF\xC2\x9B\xE2\x80\xAE\\", 20);
  const std::string file = record(folder / "m.rbk", {.content_id = "a\tb", .metadata = metadata});
  const std::string text = tool("replay info" + file).output;
  CHECK(has(text, "game        a\\x09b\n"));
  CHECK(has(text, "frames      200 from frame 0 (0 min 3 s), 3 checksums\n"));
  CHECK(has(text,
            "metadata    Zo\xC3\xAB "
            R"("\x1b[2J"\x0a\x00\xff\xc2\x9b\xe2\x80\xae\\)"
            "\n"));
  CHECK(has(tool("replay info --json" + file).output,
            "\"metadata\": \"Zo\xC3\xAB "
            R"(\"\\x1b[2J\"\\x0a\\x00\\xff\\xc2\\x9b\\xe2\\x80\\xae\\\\", )"));
}

TEST_CASE("info says what is wrong with a file") {
  const TemporaryFolder folder;
  const std::string file = "replay info" + record(folder / "r.rbk", {});
  const std::string whole = read_file(folder / "r.rbk");

  write_file(folder / "r.rbk", whole.substr(0, whole.size() - 3));
  const CommandResult cut = tool(file);
  CHECK(cut.status == 0);
  CHECK(has(cut.output, "truncated\nproblem "));
  CHECK(has(tool(file + " --json").output, R"("condition": "truncated")"));

  write_file(folder / "r.rbk", whole + '\n');
  const CommandResult longer = tool(file);
  CHECK(has(longer.output, "complete\nignored     1 byte after the end of the recording\n"));
  CHECK_FALSE(has(longer.output, "missing"));

  write_file(folder / "r.rbk", "PK these are not the bytes of a replay");
  const CommandResult foreign = tool(file);
  CHECK(foreign.status == 1);
  CHECK(has(foreign.errors, "not a replay"));
  CHECK(has(tool("replay info" + argument(folder / "none.rbk")).errors, "none.rbk"));
}

#ifndef _WIN32  // There, std::system cannot pass such a path on.
TEST_CASE("a path may have spaces and letters of any script") {
  const TemporaryFolder folder;
  CHECK(tool("replay info" + record(folder / u8"partie gagnée 対戦.rbk", {})).status == 0);
}
#endif

}  // namespace
}  // namespace rollback::test
