#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <rollback/result.hpp>
#include <rollback/types.hpp>

// The stored form of keys: kind, version, "-", then the key and a check in hex.
namespace rollback::detail {

enum class KeyKind { pair_key, identity, public_key, long_invite, invite };

std::string write_key_text(KeyKind kind, Bytes key);

// Whether `text` has the kind's prefix and version.
bool begins_as(KeyKind kind, std::string_view text) noexcept;

// Fills `key`, whose size is that of the kind. No error repeats any digit of `text`.
Result<void> read_key_text(KeyKind kind, std::string_view text, std::span<std::byte> key) noexcept;

// Refuses bytes that cannot be a key of `size` bytes.
Result<void> check_key_bytes(KeyKind kind, Bytes key, std::size_t size) noexcept;

}  // namespace rollback::detail
