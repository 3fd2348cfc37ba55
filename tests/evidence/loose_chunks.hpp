#pragma once

// Takes a replay apart and puts it together again. The fuzzer uses it too.

#include <algorithm>
#include <optional>
#include <vector>

#include "codec/replay/records.hpp"
#include "src/evidence/checkpoint.hpp"

namespace rollback::test {

struct LooseChunk {
  codec::ChunkType type;
  std::vector<std::byte> payload;
};

inline std::vector<LooseChunk> chunks_of(Bytes file) {
  std::vector<LooseChunk> chunks;
  codec::ChunkChain chain;
  for (file = file.subspan(codec::replay_preamble_size); !file.empty();) {
    const codec::Chunk chunk = chain.read(file);
    chunks.push_back({chunk.type, {chunk.payload.begin(), chunk.payload.end()}});
    file = file.subspan(codec::chunk_overhead + chunk.payload.size());
  }
  return chunks;
}

inline std::optional<evidence::Checkpoint> checkpoint_in(const LooseChunk& chunk,
                                                         std::size_t players) {
  const std::optional<ReplayNote> note =
      chunk.type == codec::ChunkType::note ? codec::read_note(chunk.payload) : std::nullopt;
  return note ? evidence::Checkpoint::read(note->bytes, players) : std::nullopt;
}

// With every check made good, as anyone can.
inline std::vector<std::byte> file_from(const std::vector<LooseChunk>& chunks) {
  std::vector<std::byte> file(codec::replay_preamble_size);
  codec::write_preamble(file);
  codec::ChunkChain chain;
  for (const LooseChunk& chunk : chunks) {
    std::vector<std::byte> bytes(codec::chunk_overhead + chunk.payload.size());
    std::ranges::copy(chunk.payload, bytes.begin() + codec::chunk_head_size);
    chain.seal(chunk.type, bytes);
    file.insert(file.end(), bytes.begin(), bytes.end());
  }
  return file;
}

}  // namespace rollback::test
