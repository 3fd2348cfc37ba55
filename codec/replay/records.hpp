#pragma once

// The payloads of every chunk but frames. A reader ignores bytes after the fields that it knows,
// and its views point into the payload.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <rollback/replay.hpp>

#include "codec/replay/chunks.hpp"

namespace rollback::codec {

inline constexpr std::size_t max_metadata_size = 64U << 10U;
inline constexpr std::size_t max_note_size = 1024;

struct ReplayHeader {
  std::size_t players = 0;
  std::uint32_t local_slots = 0;  // A bit each.
  std::size_t input_size = 0;
  std::size_t max_state_size = 0;
  int fps = 0;
  int max_prediction = 0;
  int input_delay = 0;
  int checksum_interval = 0;
  std::string_view content_id{};
  Bytes metadata{};
  std::uint32_t exact_rate =
      0;  // Millionths of a frame a second. A file has it only if it is not 0.
};

struct ReplayStart {
  Frame frame = 0;
  std::optional<Bytes> state{};
};

// No chunk that holds just a state is longer than that state by more than this.
inline constexpr std::size_t state_chunk_overhead = chunk_overhead + 32;

struct ReplayEnd {
  static constexpr std::size_t chunk_size = chunk_overhead + 2;

  bool overflowed = false;
  std::optional<EndReason> reason{};
};

void write_record(PayloadWriter& out, const ReplayHeader& header) noexcept;
void write_record(PayloadWriter& out, const ReplayStart& start) noexcept;
void write_record(PayloadWriter& out, const ReplayState& state) noexcept;
void write_record(PayloadWriter& out, const ReplayEnd& end) noexcept;
void write_record(PayloadWriter& out, const ReplayNote& note) noexcept;
void write_record(PayloadWriter& out, const Incident& incident) noexcept;  // Without its states.
void write_record(PayloadWriter& out, const IncidentState& state) noexcept;

// Each gives nothing if a field is missing or out of range. The caller checks Config's ranges,
// and whether a Field fits its state.
std::optional<ReplayHeader> read_header(Bytes payload) noexcept;
std::optional<ReplayStart> read_start(Bytes payload) noexcept;
std::optional<ReplayState> read_replay_state(Bytes payload) noexcept;
std::optional<ReplayEnd> read_end(Bytes payload) noexcept;
std::optional<ReplayNote> read_note(Bytes payload) noexcept;
std::optional<Incident> read_incident(Bytes payload, std::size_t players) noexcept;
std::optional<IncidentState> read_state(Bytes payload);

template <class Record>
std::size_t chunk_size_of(const Record& record) noexcept {
  PayloadWriter measure;
  write_record(measure, record);
  return chunk_overhead + measure.size();
}

// `chunk` has chunk_size_of(record) bytes.
template <class Record>
void write_chunk(ChunkChain& chain, ChunkType type, const Record& record,
                 std::span<std::byte> chunk) noexcept {
  PayloadWriter writer(payload_of(chunk));
  write_record(writer, record);
  chain.seal(type, chunk);
}

}  // namespace rollback::codec
