// Two players at one machine, a replay, and the synctest.

#include <rollback/p2p_session.hpp>
#include <rollback/replay_session.hpp>
#include <rollback/synctest_session.hpp>

#include "retro/files.hpp"
#include "retro/front_end.hpp"

namespace retro {
namespace {

using rollback::Result;

Result<bool> play_replay(FrontEnd& front) {
  const auto replay = rollback::Replay::open(path_of(front.options.replay_file));
  if (!replay) {
    return replay.error();
  }
  const Result<Check> check = front.terms.accept(replay->info().metadata, "the replay");
  if (!check) {
    return check.error();
  }
  front.emulator.check = *check;
  auto session = rollback::ReplaySession::create(front.terms.config(*check), 2, *replay,
                                                 {.keyframe_memory = 0});
  if (!session) {
    return session.error();
  }
  if (const std::string problem = replay->problem(); !problem.empty()) {
    front.say(problem);
  }
  front.say("The replay has " + std::to_string(replay->checksums().size()) +
            " checksums to check.");
  return front.play(*session, {.slot = Mode::nobody});
}

Result<bool> run_synctest(FrontEnd& front) {
  const Check check = front.options.check;
  if (check == Check::off) {
    return rollback::Error(rollback::ErrorCode::invalid_argument,
                           "--synctest needs --check memory or state");
  }
  // A core lives in globals, so it can have no twin.
  auto session = rollback::SyncTestSession::create(front.terms.config(check), 2,
                                                   {.find_pointers = false, .use_checksum = true});
  if (!session) {
    return session.error();
  }
  const Result<bool> passed = front.play(
      *session, {.before_tick = [&] { return session->current_frame() < front.options.frames; }});
  if (const auto failure = session->failure(front.emulator)) {
    front.say(failure->to_string());
  } else if (passed) {
    front.say("The synctest found nothing in " + std::to_string(session->current_frame()) +
              " frames.");
  }
  return passed;
}

}  // namespace

Result<bool> play_locally(FrontEnd& front, const Mode& mode) {
  rollback::Config config = front.terms.config(front.emulator.check);
  config.input_delay = 0;
  config.max_prediction = 0;
  auto session = rollback::P2PSession::create_local(config, 2);
  if (!session) {
    return session.error();
  }
  if (front.options.frames > 0 && !mode.is_warm_up) {
    if (const Result<void> set = session->finish(front.options.frames - 1); !set) {
      return set.error();
    }
  }
  return front.play(*session, mode);
}

Result<bool> play_offline(FrontEnd& front) {
  if (front.options.synctest) {
    return run_synctest(front);
  }
  return front.options.replay_file.empty() ? play_locally(front, {}) : play_replay(front);
}

}  // namespace retro
