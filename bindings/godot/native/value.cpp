#include "value.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace rollback::godot {
namespace {

// Turns the String that `write` constructs into a Variant.
template <class Write>
Value string_from(const Write& write) {
  void* opaque = nullptr;
  void* string = static_cast<void*>(&opaque);
  write(string);
  Value value;
  engine.wrap[GDEXTENSION_VARIANT_TYPE_STRING](&value, string);
  engine.destroy_string(string);
  return value;
}

}  // namespace

Value::Value(std::string_view utf8)
    : Value(string_from([&](void* string) {
        engine.string_from_utf8(string, utf8.data(), static_cast<GDExtensionInt>(utf8.size()));
      })) {}

Value::Value(std::u32string_view text)
    : Value(string_from([&](void* string) {
        engine.string_from_utf32(string, text.data(), static_cast<GDExtensionInt>(text.size()));
      })) {}

Value::Value(Bytes bytes) : Value(make(GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY)) {
  if (!bytes.empty()) {
    resize(bytes.size());
    std::memcpy(engine.packed_data[type()](inner()), bytes.data(), bytes.size());
  }
}

Value Value::make(Type type) {
  Value result;
  GDExtensionCallError error{};
  engine.construct(type, &result, nullptr, 0, &error);
  return result;
}

Value Value::dictionary(std::initializer_list<std::pair<std::string_view, Value>> entries) {
  Value result = make(GDEXTENSION_VARIANT_TYPE_DICTIONARY);
  for (const auto& [name, value] : entries) {
    const Value key(name);
    *static_cast<Value*>(engine.dictionary_at(result.inner(), &key)) = value;
  }
  return result;
}

Value Value::converted(Type to) const {
  Value result;
  const std::array<const void*, 1> arguments{this};
  GDExtensionCallError error{};
  engine.construct(to, &result, arguments.data(), 1, &error);
  return result;
}

int Value::small_integer() const {
  using Limits = std::numeric_limits<int>;
  return static_cast<int>(std::clamp<std::int64_t>(integer(), Limits::min(), Limits::max()));
}

Duration Value::seconds() const {
  constexpr double longest = 9e9;  // About what a Duration holds.
  const double count = real();
  if (std::isnan(count) || count < -longest) {
    return Duration::min();
  }
  return count > longest ? Duration::max() : Duration(std::llround(count * 1e9));
}

std::string Value::text() const {
  const Value string = string_from([&](void* result) { engine.stringify(this, result); });
  const GDExtensionInt length = engine.string_to_utf8(string.inner(), nullptr, 0);
  std::string utf8(static_cast<std::size_t>(length), '\0');
  engine.string_to_utf8(string.inner(), utf8.data(), length);
  return utf8;
}

std::u32string_view Value::characters() const {
  const GDExtensionInt length =
      type() == GDEXTENSION_VARIANT_TYPE_STRING ? engine.string_to_utf32(inner(), nullptr, 0) : 0;
  if (length == 0) {
    return {};
  }
  return {engine.string_at(inner(), 0), static_cast<std::size_t>(length)};
}

Bytes Value::bytes() const {
  const std::size_t count = type() == GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY ? size() : 0;
  if (count == 0) {
    return {};
  }
  return {static_cast<const std::byte*>(engine.packed_data_const[type()](inner())), count};
}

std::size_t Value::size() const {
  static const Name method("size");
  return static_cast<std::size_t>(call(method).integer());
}

void Value::resize(std::size_t size) const {
  static const Name method("resize");
  call(method, Value(size));
}

void Value::append(const Value& element) const {
  static const Name method("append");
  call(method, element);
}

const Value& Value::element(std::size_t index) const {
  return *static_cast<const Value*>(
      engine.array_at_const(inner(), static_cast<GDExtensionInt>(index)));
}

Value Value::operator[](std::string_view key) const {
  static const Name method("get");
  return call(method, Value(key));
}

std::string name_of(Type type) {
  return string_from([&](void* string) { engine.type_name(type, string); }).text();
}

}  // namespace rollback::godot
