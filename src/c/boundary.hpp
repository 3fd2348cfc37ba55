#pragma once

// How errors, structs and text cross between C and C++.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/rollback.h>

// Returns the error, if `call` gave one.
#define ROLLBACK_C_TRY(call)                                           \
  if (const rollback_result tried_result = (call); tried_result < 0) { \
    return tried_result;                                               \
  }

// Returns an error that names the argument, if it is null.
#define ROLLBACK_C_NEED(pointer)               \
  if ((pointer) == nullptr) {                  \
    return ::rollback::c::fail_null(#pointer); \
  }

// Returns an error, if an allocation gave null.
#define ROLLBACK_C_NEED_MEMORY(pointer)      \
  if ((pointer) == nullptr) {                \
    return ::rollback::c::fail_for_memory(); \
  }

namespace rollback::c {

// The two successes, with the type that a lambda must return.
inline constexpr rollback_result ok = ROLLBACK_OK;
inline constexpr rollback_result nothing = ROLLBACK_NOTHING;

constexpr rollback_result result_of(ErrorCode code) noexcept {
  return -1 - static_cast<rollback_result>(code);
}

// These set the thread's last error, and return its code.
rollback_result fail(rollback_result code, std::string_view message) noexcept;
rollback_result fail(const Error& error) noexcept;
rollback_result fail_null(std::string_view name) noexcept;
rollback_result fail_for_memory() noexcept;

template <class... Parts>
rollback_result fail_argument(const Parts&... parts) noexcept {
  return fail(Error(ErrorCode::invalid_argument, parts...));
}

template <class T>
rollback_result report(const Result<T>& result) noexcept {
  return result ? ok : fail(result.error());
}

// Only inside a catch block.
rollback_result fail_with_current_exception() noexcept;

// Runs whatever may throw: an allocation, or a callback of a C++ game.
template <class Body>
rollback_result guard(const Body& body) noexcept {
#ifdef __cpp_exceptions
  try {
    return body();
  } catch (...) {
    return fail_with_current_exception();
  }
#else
  return body();
#endif
}

// Runs `body`, which ends by setting `*handle`. After an error that is null.
template <class Handle, class Body>
rollback_result create(Handle** handle, const Body& body) noexcept {
  if (handle == nullptr) {
    return fail_null("the pointer for the new handle");
  }
  *handle = nullptr;
  return guard(body);
}

rollback_result check_struct_size(std::uint32_t size, std::size_t alignment,
                                  std::string_view name) noexcept;
rollback_result read_struct_bytes(const void* source, std::span<std::byte> known,
                                  std::string_view name) noexcept;
void write_struct_bytes(Bytes known, void* target, std::uint32_t size) noexcept;

// The caller's struct may be shorter than ours, so it is only ever touched as bytes.
inline std::uint32_t struct_size_of(const void* tagged) noexcept {
  std::uint32_t size = 0;
  std::memcpy(&size, tagged, sizeof size);
  return size;
}

template <class T>
rollback_result check_struct(const T* tagged, std::string_view name) noexcept {
  return tagged == nullptr ? fail_null(name)
                           : check_struct_size(struct_size_of(tagged), alignof(T), name);
}

// Lays the caller's struct over `value`, whose defaults remain where that is too short.
template <class T>
rollback_result read_struct(const T* source, T& value, std::string_view name) noexcept {
  ROLLBACK_C_TRY(check_struct(source, name));
  return read_struct_bytes(source, std::as_writable_bytes(std::span(&value, 1)), name);
}

template <class T>
rollback_result read_optional_struct(const T* source, T& value, std::string_view name) noexcept {
  return source == nullptr ? ok : read_struct(source, value, name);
}

// Fills as much as the caller's struct has, and zeroes the fields that we do not know.
template <class T>
rollback_result write_struct(const T& value, T* target, std::string_view name) noexcept {
  ROLLBACK_C_TRY(check_struct(target, name));
  write_struct_bytes(std::as_bytes(std::span(&value, 1)), target, struct_size_of(target));
  return ok;
}

template <class T>
rollback_result init_struct(const T& defaults, T* target, std::uint32_t size) noexcept {
  constexpr std::string_view name = "the struct to initialise";
  if (target == nullptr) {
    return fail_null(name);
  }
  ROLLBACK_C_TRY(check_struct_size(size, alignof(T), name));
  write_struct_bytes(std::as_bytes(std::span(&defaults, 1)), target, size);
  return ok;
}

// Gives item `index` of a list as a struct, or nothing after the last.
template <class Items, class T, class Convert>
rollback_result give_item(const Items& items, std::uint32_t index, T* target, std::string_view name,
                          const Convert& convert) noexcept {
  ROLLBACK_C_TRY(check_struct(target, name));
  return index < items.size() ? write_struct<T>(convert(items[index]), target, name) : nothing;
}

// For a constant that comes from the caller. `prefix` is that of its group.
template <class Enum>
rollback_result check_constant(std::int32_t value, Enum last, std::string_view name,
                               std::string_view prefix) noexcept {
  return value >= 0 && value <= static_cast<std::int32_t>(last)
             ? ok
             : fail_argument(name, " is ", value, ", which is no ", prefix, " value");
}

inline rollback_result check_port(std::uint32_t port) noexcept {
  return port <= UINT16_MAX ? ok : fail_argument("port is ", port, ", and must be from 0 to 65535");
}

// Null stands for "".
inline std::string_view optional_text(const char* text) noexcept {
  return text != nullptr ? text : "";
}

// For sizes that the library's limits keep far below 4 GiB.
constexpr std::uint32_t narrow(std::size_t size) noexcept {
  return static_cast<std::uint32_t>(size);
}

// For sizes that come from a file or a custom socket.
constexpr std::uint32_t saturate(std::size_t size) noexcept {
  return static_cast<std::uint32_t>(std::min<std::size_t>(size, UINT32_MAX));
}

// A count that is too large stays too large, for the C++ side to refuse.
constexpr int clamp_count(std::uint32_t count) noexcept {
  return static_cast<int>(std::min<std::uint32_t>(count, INT32_MAX));
}

rollback_result read_bytes(const void* data, std::uint32_t size, Bytes& bytes,
                           std::string_view name) noexcept;

// Text is never cut: without room for all of it, the buffer gets "".
rollback_result write_text(std::string_view value, char* text, std::uint32_t capacity) noexcept;

// The same, and wipes `secret`.
rollback_result write_secret(std::string secret, char* text, std::uint32_t capacity) noexcept;

rollback_result read_address(const rollback_address* source, Address& address,
                             std::string_view name) noexcept;
rollback_result read_addresses(const rollback_address* source, std::uint32_t count,
                               std::span<Address> addresses, std::string_view name) noexcept;
rollback_address to_c(const Address& address) noexcept;

inline rollback_result give_address(const Result<Address>& found,
                                    rollback_address& address) noexcept {
  ROLLBACK_C_TRY(report(found));
  address = to_c(*found);
  return ok;
}

inline rollback_checksum to_c(const Checksum& checksum) noexcept {
  return {checksum.low, checksum.high};
}

}  // namespace rollback::c
