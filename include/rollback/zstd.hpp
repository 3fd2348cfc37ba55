#pragma once

namespace rollback {

/// Compression for states that travel. A game only passes it on.
struct Zstd;

/// For Config::zstd. It is in the target rollback::zstd, so that the core needs no libzstd.
[[nodiscard]] const Zstd* zstd() noexcept;

}  // namespace rollback
