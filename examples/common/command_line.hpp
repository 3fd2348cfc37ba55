#pragma once

#include <CLI/CLI.hpp>

#include "common/bad_link.hpp"
#include "common/plain_text.hpp"

namespace common {

/// Shows defaults in the help, and keeps a bad argument from steering the terminal.
inline void set_up(CLI::App& app) {
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return CLI::FailureMessage::simple(failed, {error.get_name(), plain_text(error.what())});
  });
  app.option_defaults()->always_capture_default();
}

inline void add_link_options(CLI::App& app, BadLink& link) {
  app.add_option("--round-trip", link.round_trip_ms,
                 "Simulated round trip in milliseconds; each side adds half")
      ->check(CLI::Range(0, 2000));
  app.add_option("--loss", link.loss_percent, "Simulated loss of outgoing datagrams, in percent")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--bandwidth", link.bandwidth_kbit,
                 "Simulated uplink in kbit/s, with a queue of 1 s; 0 means no limit")
      ->check(CLI::Range(0, BadLink::max_bandwidth_kbit));
  app.add_option("--spike", link.spike_ms,
                 "Simulated wifi: hold outgoing datagrams for this many milliseconds, every 3 s")
      ->check(CLI::Range(0, BadLink::max_spike_ms));
}

}  // namespace common
