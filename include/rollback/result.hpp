#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

namespace rollback {

/// The kind of a failure, for code to act on.
enum class ErrorCode {
  invalid_config,    ///< A setting is missing or out of range.
  invalid_argument,  ///< An argument is out of range or of the wrong size.
  invalid_state,     ///< The call is not allowed at this point.
  invalid_address,   ///< An address cannot be parsed, resolved or used here.
  invalid_key,       ///< A key cannot be parsed or is unsafe.
  address_in_use,    ///< Another socket has that port.
  system_error,      ///< The operating system or a dependency refused.
  out_of_memory,     ///< The memory that the configuration asks for is not available.
  state_too_large,   ///< Game::save needed more than Config::max_state_size.
  file_not_found,    ///< A file, or the folder for a new one, does not exist.
  file_exists,       ///< A file is already there, and replacing it was not asked for.
  file_too_large,    ///< A file is above limits::max_replay_size.
  not_a_replay,      ///< A file is empty, a folder, or of another kind.
  damaged_replay,    ///< A replay is cut short or damaged before anything that can be used.
  newer_replay,      ///< A replay needs a later release of this library.
  wrong_game,        ///< A replay is from another game, or another version of it.
  bad_stream,        ///< A byte stream does not consist of whole datagrams.
  broken_socket,     ///< A socket breaks a rule that check_socket tests.
  queue_full,        ///< There is no room for a message or a note at present.
  no_answer,         ///< The other end was silent for the whole timeout.
  no_such_room,      ///< The relay has no room with that id, or its creator has left.
  room_exists,       ///< The relay already has a room with that id.
  room_full,         ///< The room has as many members as it may, or is locked.
  relay_full,        ///< The relay has as many rooms or members as it may, or our IP address has.
  other_version,     ///< The other end speaks another version of the protocol.
  room_gone,         ///< The host or the relay has closed the room, or put us out of it.
  not_signed,        ///< A replay has no signed record.
  game_failed,       ///< Game::take_save_or_load_failure gave a reason.
};

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(ErrorCode value) noexcept;

/// A failure: a code, and a sentence that names the cause. It never allocates.
class Error {
public:
  /// Joins `parts`, which are strings or integers, into the message. A very long one is cut.
  template <class... Parts>
  explicit Error(ErrorCode code, const Parts&... parts) noexcept : code_(code) {
    (append(parts), ...);
  }

  /// The kind of failure.
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

  /// The cause, in English. It lives as long as this Error, and `data()` is NUL-terminated.
  [[nodiscard]] std::string_view message() const noexcept { return {text_.data(), length_}; }

private:
  void append(std::string_view text) noexcept;
  void append_number(bool negative, std::uint64_t magnitude) noexcept;

  template <std::integral Integer>
  void append(Integer value) noexcept {
    const auto bits = static_cast<std::uint64_t>(value);
    const bool negative = std::cmp_less(value, 0);
    append_number(negative, negative ? 0 - bits : bits);
  }

  ErrorCode code_;
  std::size_t length_ = 0;
  std::array<char, 496> text_{};
};

namespace detail {
/// Prints the error, if any, and aborts: the program read the wrong side of a Result.
[[noreturn]] void abort_on_unchecked_result(const Error* error) noexcept;
}  // namespace detail

/// A value or an Error. Test it before use: reading the side that is absent aborts with a message.
template <class T>
class [[nodiscard]] Result {
  using Value = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

public:
  /// Success, for `Result<void>`.
  Result() noexcept
    requires std::is_void_v<T>
      : content_(std::in_place_index<0>) {}

  /// Success.
  Result(Value value) noexcept : content_(std::in_place_index<0>, std::move(value)) {}

  /// Failure.
  Result(const Error& error) noexcept : content_(std::in_place_index<1>, error) {}

  /// True on success.
  explicit operator bool() const noexcept { return content_.index() == 0; }

  /// @{
  /// The value.
  Value& operator*() & noexcept { return *value_of(content_); }
  const Value& operator*() const& noexcept { return *value_of(content_); }
  Value&& operator*() && noexcept { return std::move(*value_of(content_)); }
  Value* operator->() noexcept { return value_of(content_); }
  const Value* operator->() const noexcept { return value_of(content_); }
  /// @}

  /// The failure.
  [[nodiscard]] const Error& error() const noexcept {
    const Error* error = std::get_if<1>(&content_);
    if (error == nullptr) {
      detail::abort_on_unchecked_result(nullptr);
    }
    return *error;
  }

private:
  template <class Content>
  static auto* value_of(Content& content) noexcept {
    auto* value = std::get_if<0>(&content);
    if (value == nullptr) {
      detail::abort_on_unchecked_result(std::get_if<1>(&content));
    }
    return value;
  }

  std::variant<Value, Error> content_;
};

}  // namespace rollback
