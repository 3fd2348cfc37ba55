// Frame rates that are no whole number.

#include <limits>

#include "tests/states/states.hpp"

namespace rollback::test {
namespace {

constexpr double game_boy = 59.7275;

ByteVector record_a_frame(double exact_fps) {
  HashGame game;
  P2PSession session = must(
      P2PSession::create_local({.input_size = 1, .max_state_size = 16, .exact_fps = exact_fps}, 1));
  const std::array metadata{std::byte{7}};
  must(session.start_recording({.metadata = metadata}));
  must(session.tick(game));
  session.stop_recording();
  ByteVector file(4096);
  file.resize(session.drain_recording(file));
  return file;
}

TEST_CASE("a match runs at its exact rate, paced by the loop or by a 60 Hz display") {
  for (const Protocol protocol : {Protocol::native, Protocol::v2}) {
    for (const double rate : {game_boy, 60.0988}) {
      for (const bool vsync : {false, true}) {
        INFO(to_string(protocol) << " at " << rate << (vsync ? " with vsync" : ""));
        MatchSetup setup;
        setup.config.protocol = protocol;
        setup.config.exact_fps = rate;
        Match match(setup);
        match[0].refresh = match[1].refresh =
            vsync ? std::optional(Duration(1s) / 60) : std::nullopt;
        match.run(5s);
        const Frame before = match[0].session->current_frame();
        match.run(60s);
        CHECK(std::abs(match[0].session->current_frame() - before - (60 * rate)) < 2);
      }
    }
  }
}

TEST_CASE("the native protocol compares the exact rate") {
  Match match;
  match[0].config.exact_fps = game_boy;
  REQUIRE(match.run_until_ended());
  const Event& event = match[1].first(EventKind::incompatible_session);
  CHECK(event.mismatch.field == MismatchField::exact_fps);
  CHECK(event.to_string() == "Player 1 plays at 59.7275 frames a second, and this game at 60.");
}

TEST_CASE("the exact rate must round to fps") {
  for (const double rate : {50.007, 60.6, -60.0, std::numeric_limits<double>::quiet_NaN(),
                            std::numeric_limits<double>::infinity()}) {
    CHECK(fails_with(
        P2PSession::create_local({.input_size = 1, .max_state_size = 1, .exact_fps = rate}, 1),
        ErrorCode::invalid_config, "exact_fps"));
  }
}

TEST_CASE("a replay holds the exact rate only if that is not whole, and plays at it") {
  CHECK(record_a_frame(60) == record_a_frame(0));
  CHECK(must(Replay::parse(record_a_frame(0))).info().config.exact_fps == 0);
  const Replay replay = must(Replay::parse(record_a_frame(game_boy)));
  CHECK(replay.info().config.fps == 60);
  CHECK(replay.info().config.exact_fps == doctest::Approx(game_boy).epsilon(1e-9));
  CHECK(replay.info().metadata.size() == 1);
  CHECK(must(ReplaySession::create({.input_size = 1, .max_state_size = 16}, 1, replay))
            .frame_period() == 16'742'706ns);
}

}  // namespace
}  // namespace rollback::test
