#include "retro/front_end.hpp"

#include <chrono>
#include <iomanip>
#include <iostream>
#include <thread>
#include <utility>

#include "common/match_files.hpp"
#include "common/progress_text.hpp"
#include "common/quit_signal.hpp"
#include "retro/files.hpp"
#include "retro/stopwatch.hpp"

namespace retro {

using rollback::EndReason;
using rollback::EventKind;
using rollback::Result;
using rollback::Session;

FrontEnd::FrontEnd(const Options& given, Core& core, Emulator& game, Terms ours, Window* window)
    : options(given),
      emulator(game),
      terms(std::move(ours)),
      core_(core),
      window_(window),
      bot_(given.bot) {}

bool FrontEnd::wants_to_quit() {
  quits_ = quits_ || common::is_asked_to_quit() || (window_ != nullptr && !window_->read_events());
  return quits_;
}

void FrontEnd::say(const std::string& text) {
  std::cout << text << '\n' << std::flush;
  if (window_ != nullptr) {
    window_->set_title(text);
  }
}

Result<bool> FrontEnd::play(Session& session, const Mode& mode) {
  const std::string replay = mode.is_warm_up ? "" : options.record_file;
  common::MatchFiles files(session, path_of(replay),
                           path_of(replay.empty() || !mode.is_online ? "" : replay + ".incident"));
  const std::string metadata = terms.announcement(emulator.check);
  if (const auto opened = files.open({.metadata = std::as_bytes(std::span(metadata)),
                                      .buffer_size = (2 * terms.state_size) + (1U << 20U)});
      !opened) {
    return opened.error();
  }
  tally_ = {};
  emulator.costs = {};
  Result<bool> goes_on = true;
  while (goes_on && *goes_on && !session.end_reason() && !wants_to_quit()) {
    goes_on = run_due_ticks(session, mode);
    // A full disk is no reason to stop a match. close() tries again, and reports it.
    static_cast<void>(files.write());
  }
  const Result<void> closed = files.close(emulator, tally_.had_desync);
  if (!goes_on || !closed) {
    return goes_on ? closed.error() : goes_on.error();
  }
  if (!mode.is_warm_up) {
    conclude(session);
  }
  const EndReason reason = session.end_reason().value_or(EndReason::left);
  return !tally_.is_desynced && (reason == EndReason::finished || reason == EndReason::left);
}

Result<bool> FrontEnd::run_due_ticks(Session& session, const Mode& mode) {
  const int due = window_ != nullptr || mode.is_online ? session.ticks_due() : 1;
  for (int count = 0; count < due && !session.end_reason(); ++count) {
    const Result<bool> goes_on = mode.before_tick ? mode.before_tick() : true;
    if (!goes_on || !*goes_on) {
      return goes_on;
    }
    if (const Result<void> ticked = tick(session, mode); !ticked) {
      return ticked.error();
    }
  }
  if (due == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const Stopwatch watch(tally_.polls);
    session.poll();
  } else if (window_ != nullptr) {
    window_->draw();
  }
  return true;
}

Result<void> FrontEnd::tick(Session& session, const Mode& mode) {
  Pads pads{};
  if (bot_) {
    pads = bot_->take_pads();
  } else if (window_ != nullptr) {
    pads = window_->take_pads();
    if (mode.slot != Mode::both) {
      pads.fill(static_cast<std::uint16_t>(pads[0] | pads[1]));  // Either seat will do.
    }
  }
  for (std::size_t slot = 0; slot < pads.size(); ++slot) {
    if (mode.slot == Mode::both || std::cmp_equal(slot, mode.slot)) {
      const std::array input{static_cast<std::byte>(pads[slot]),
                             static_cast<std::byte>(pads[slot] >> 8U)};
      if (const Result<void> set = session.set_input(static_cast<int>(slot), input); !set) {
        return set;
      }
    }
  }
  emulator.corrupt_at = mode.is_warm_up || tally_.had_desync ? 0 : options.corrupt_at;
  {
    const Stopwatch watch(tally_.ticks);
    if (const auto status = session.tick(emulator); !status) {
      return status.error();
    }
  }
  if (window_ != nullptr) {
    window_->play(std::chrono::duration<double>(session.frame_period()).count() * terms.fps);
  }
  core_.sound.clear();
  if (!mode.is_warm_up) {
    report(session);
  }
  return {};
}

void FrontEnd::report(Session& session) {
  while (const std::optional<rollback::Event> event = session.next_event()) {
    if (event->kind == EventKind::desync_detected || event->kind == EventKind::repaired) {
      tally_.is_desynced = event->kind == EventKind::desync_detected;
      tally_.had_desync = true;
    }
    if (event->kind != EventKind::large_datagram) {
      say(event->to_string());
    }
  }
  if (const std::optional<rollback::Progress> progress = session.progress()) {
    if (std::string text = common::progress_text(*progress); text != tally_.progress) {
      say(tally_.progress = std::move(text));
    }
  } else if (options.headless && session.confirmed_frame() >= tally_.next_report) {
    tally_.next_report = ((session.confirmed_frame() / 60) + 1) * 60;
    say("frame " + std::to_string(session.confirmed_frame()));
  }
}

void FrontEnd::conclude(const Session& session) {
  const rollback::SessionStats stats = session.stats();
  const auto costs = emulator.costs;
  const rollback::Duration sdk =
      tally_.ticks - costs.run - costs.save - costs.load - costs.checksum;
  const auto each = [&](rollback::Duration total) {
    return std::chrono::duration<double, std::micro>(total).count() /
           std::max(static_cast<double>(stats.frames_advanced), 1.0);
  };
  std::cout << "ended: " << to_string(session.end_reason().value_or(EndReason::left)) << '\n'
            << "rollbacks: " << stats.rollbacks << " (" << stats.frames_resimulated
            << " frames run again), stalls: " << stats.stalls << '\n'
            << std::fixed << std::setprecision(1) << "microseconds a frame: run " << each(costs.run)
            << ", save " << each(costs.save + costs.checksum) << ", load " << each(costs.load)
            << ", SDK in ticks " << each(sdk) << ", SDK in polls " << each(tally_.polls) << '\n';
  if (window_ != nullptr) {
    std::cout << "sound: " << window_->pacer().gaps() << " gaps, " << window_->pacer().skips()
              << " skips\n";
  }
  if (session.confirmed_frame() >= 0 && session.current_frame() == session.confirmed_frame() + 1) {
    std::cout << "final memory: " << to_string(emulator.fingerprint()) << " after frame "
              << session.confirmed_frame() << '\n';
  }
  std::cout.flush();
}

}  // namespace retro
