#include "window/options.hpp"

#include <charconv>

#include "common/plain_text.hpp"

namespace duel {
namespace {

template <class... Parts>
rollback::Error bad_usage(const Parts&... parts) {
  return rollback::Error(rollback::ErrorCode::invalid_argument, parts...);
}

rollback::Result<void> read_number(std::string_view name, std::string_view text, int least,
                                   int most, int& number) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  const std::from_chars_result read = std::from_chars(begin, end, number);
  if (read.ec != std::errc() || read.ptr != end || number < least || number > most) {
    return bad_usage(name, " takes a number from ", least, " to ", most);
  }
  return {};
}

rollback::Result<void> read_value(Options& options, std::string_view name, std::string_view value) {
  if (name == "--round-trip") {
    return read_number(name, value, 0, 1000, options.link.round_trip_ms);
  }
  if (name == "--bandwidth") {
    return read_number(name, value, 0, common::BadLink::max_bandwidth_kbit,
                       options.link.bandwidth_kbit);
  }
  if (name == "--spike") {
    return read_number(name, value, 0, common::BadLink::max_spike_ms, options.link.spike_ms);
  }
  if (name == "--scale") {
    return read_number(name, value, 1, 8, options.scale);
  }
  if (name == "--relay") {
    options.hosting.relay = value;
    options.joining.relay = value;
  } else if (name == "--replays") {
    options.replay_folder = value;
  } else if (name == "--name") {
    options.room_name = value;
  } else {
    return bad_usage("there is no option ", common::plain_text(std::string(name)));
  }
  return value.empty() ? bad_usage(name, " needs a value") : rollback::Result<void>();
}

rollback::Result<void> read_word(Options& options, std::string_view word) {
  if (options.mode.empty()) {
    for (const std::string_view mode :
         {"bot", "versus", "lan", "host", "join", "rejoin", "watch", "replay"}) {
      if (word == mode) {
        options.mode = word;
        return {};
      }
    }
    return bad_usage("the mode must be bot, versus, lan, host, join, rejoin, watch or replay");
  }
  if ((options.mode == "join" || options.mode == "watch") && options.joining.invite.empty()) {
    options.joining.invite = word;
  } else if (options.mode == "replay" && options.replay_file.empty()) {
    options.replay_file = word;
  } else {
    return bad_usage("too many arguments for ", options.mode);
  }
  return {};
}

}  // namespace

rollback::Result<Options> parse_options(std::span<char* const> arguments) {
  Options options;
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    rollback::Result<void> read;
    if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "--quick") {
      options.quick = true;
    } else if (word == "--no-vsync") {
      options.vsync = false;
    } else if (word == "--no-record") {
      options.record = false;
    } else if (word.starts_with("--")) {
      ++index;
      read = read_value(options, word, index < arguments.size() ? arguments[index] : "");
    } else {
      read = read_word(options, word);
    }
    if (!read) {
      return read.error();
    }
  }
  return options;
}

}  // namespace duel
