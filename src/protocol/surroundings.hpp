#pragma once

#include <rollback/config.hpp>
#include <rollback/socket.hpp>

#include "src/basics/event_queue.hpp"
#include "src/basics/frame_time.hpp"
#include "src/basics/random.hpp"
#include "src/basics/seed.hpp"

namespace rollback::detail {

// What the links of one session share, in either protocol.
struct Surroundings {
  Surroundings(const Config& config, NonBlockingSocket& shared_socket,
               EventQueue& shared_events) noexcept
      : clock(config.clock != nullptr ? config.clock : &steady_clock()),
        socket(&shared_socket),
        events(&shared_events),
        random(seed_from(config.seed, clock->now())),
        now(clock->now()),
        frame_time(frame_time_of(config)),
        connect_timeout(config.connect_timeout),
        interrupt_timeout(config.interrupt_timeout),
        disconnect_timeout(config.disconnect_timeout),
        stall_timeout(config.stall_timeout) {}

  // Reads the clock, once for a whole poll.
  void update_time() noexcept { now = clock->now(); }

  const Clock* clock;
  NonBlockingSocket* socket;
  EventQueue* events;
  Random random;
  Duration now;

  Duration frame_time;
  Duration connect_timeout;
  Duration interrupt_timeout;
  Duration disconnect_timeout;
  Duration stall_timeout;
};

}  // namespace rollback::detail
