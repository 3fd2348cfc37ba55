#pragma once

// Every fuzz target. docs/fuzzing.md says how to add one.

#include <array>
#include <cstddef>
#include <string_view>

#include <rollback/types.hpp>

// A target's name, and the most bytes that the fuzzer gives it.
#define ROLLBACK_FUZZ_TARGETS(TARGET) \
  TARGET(address, 128)                \
  TARGET(channel, 512)                \
  TARGET(envelope, 256)               \
  TARGET(evidence, 192)               \
  TARGET(ice, 1300)                   \
  TARGET(keys, 256)                   \
  TARGET(lan, 640)                    \
  TARGET(message, 512)                \
  TARGET(native, 512)                 \
  TARGET(native_mesh, 256)            \
  TARGET(native_states, 256)          \
  TARGET(payload, 512)                \
  TARGET(relay, 256)                  \
  TARGET(replay, 2048)                \
  TARGET(room, 256)                   \
  TARGET(session2, 256)               \
  TARGET(session4, 256)               \
  TARGET(spectator, 256)              \
  TARGET(stream, 512)                 \
  TARGET(trace, 1200)

namespace rollback::fuzz {

// Each aborts if a property is broken. It returns whether the input went deep, as by being parsed
// or by playing frames, so that the tests notice a corpus that has gone stale.
#define ROLLBACK_DECLARE_TARGET(name, max_size) bool fuzz_##name(Bytes input);
ROLLBACK_FUZZ_TARGETS(ROLLBACK_DECLARE_TARGET)
#undef ROLLBACK_DECLARE_TARGET

struct Target {
  std::string_view name;
  std::size_t max_size;
  bool (*run)(Bytes input);
};

#define ROLLBACK_LIST_TARGET(name, max_size) Target{#name, max_size, &fuzz_##name},
inline constexpr std::array targets{ROLLBACK_FUZZ_TARGETS(ROLLBACK_LIST_TARGET)};
#undef ROLLBACK_LIST_TARGET

}  // namespace rollback::fuzz
