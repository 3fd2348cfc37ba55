#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <rollback/types.hpp>

#include "engine.hpp"

namespace rollback::godot {

/// A StringName for a literal, which lives as long as Godot does.
class Name {
public:
  explicit Name(const char* literal) { engine.name_from_latin1(get(), literal, 1); }

  [[nodiscard]] void* get() const { return static_cast<void*>(&opaque_); }

private:
  mutable void* opaque_ = nullptr;
};

/// A Variant of a Godot with single precision. It has that layout, so either can stand for the
/// other. Reading it as a type that it does not have gives zero, or nothing.
class Value {
public:
  Value() = default;
  Value(const Value& other) { engine.copy(this, &other); }
  Value(Value&& other) noexcept : opaque_(std::exchange(other.opaque_, {})) {}
  Value& operator=(Value other) noexcept {
    opaque_.swap(other.opaque_);
    return *this;
  }
  ~Value() { engine.destroy(this); }

  template <std::integral Integer>
  Value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      engine.wrap[GDEXTENSION_VARIANT_TYPE_BOOL](this, &number);
    } else {
      auto wide = static_cast<std::int64_t>(number);
      engine.wrap[GDEXTENSION_VARIANT_TYPE_INT](this, &wide);
    }
  }
  Value(double number) { engine.wrap[GDEXTENSION_VARIANT_TYPE_FLOAT](this, &number); }
  Value(Duration time) : Value(std::chrono::duration<double>(time).count()) {}
  Value(std::string_view utf8);
  Value(const std::string& utf8) : Value(std::string_view(utf8)) {}
  Value(std::u32string_view text);
  Value(Bytes bytes);
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  /// What `Array()` or the like gives in GDScript.
  static Value make(Type type);
  static Value array() { return make(GDEXTENSION_VARIANT_TYPE_ARRAY); }
  static Value dictionary(std::initializer_list<std::pair<std::string_view, Value>> entries);

  [[nodiscard]] Type type() const { return engine.type_of(this); }
  [[nodiscard]] bool is_nil() const { return type() == GDEXTENSION_VARIANT_TYPE_NIL; }

  /// What `String(value)` or the like gives in GDScript.
  [[nodiscard]] Value converted(Type to) const;

  /// The int, Vector2, String or other value inside. It must not be nil.
  [[nodiscard]] void* inner() const { return engine.unwrap[type()](const_cast<Value*>(this)); }

  [[nodiscard]] bool is_true() const { return read<bool>(GDEXTENSION_VARIANT_TYPE_BOOL); }
  [[nodiscard]] std::int64_t integer() const {
    return read<std::int64_t>(GDEXTENSION_VARIANT_TYPE_INT);
  }
  [[nodiscard]] double real() const { return read<double>(GDEXTENSION_VARIANT_TYPE_FLOAT); }

  /// An int that is too large becomes the nearest one that is not, for the library to refuse.
  [[nodiscard]] int small_integer() const;
  [[nodiscard]] Duration seconds() const;

  /// What `str(value)` gives, in UTF-8.
  [[nodiscard]] std::string text() const;

  /// The contents of a String, and of a PackedByteArray. They live until the value changes.
  [[nodiscard]] std::u32string_view characters() const;
  [[nodiscard]] Bytes bytes() const;

  /// For arrays of all kinds, and dictionaries.
  [[nodiscard]] std::size_t size() const;
  void resize(std::size_t size) const;
  void append(const Value& element) const;

  /// An element of an Array, which must be there.
  [[nodiscard]] const Value& element(std::size_t index) const;

  /// An entry of a Dictionary, or nil.
  [[nodiscard]] Value operator[](std::string_view key) const;

  /// Gives nil if the call fails.
  template <class... Arguments>
  Value call(const Name& method, const Arguments&... arguments) const {
    static_assert((std::same_as<Arguments, Value> && ...));
    const std::array<const void*, sizeof...(Arguments)> pointers{&arguments...};
    Value result;
    GDExtensionCallError error{};
    engine.call(const_cast<Value*>(this), method.get(), pointers.data(), sizeof...(Arguments),
                &result, &error);
    return result;
  }

private:
  template <class T>
  [[nodiscard]] T read(Type wanted) const {
    return type() == wanted ? *static_cast<const T*>(inner()) : T{};
  }

  std::array<std::uint64_t, 3> opaque_{};  // All zeros are nil.
};

/// "Vector2", say.
std::string name_of(Type type);

}  // namespace rollback::godot
