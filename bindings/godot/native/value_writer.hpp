#pragma once

#include <span>
#include <string>
#include <vector>

#include <rollback/result.hpp>

#include "shapes.hpp"
#include "value.hpp"

namespace rollback::godot {

/// The type of a value, with that of its elements if it is a typed Array or Dictionary.
struct FullType {
  Type type = GDEXTENSION_VARIANT_TYPE_NIL;
  Type keys = GDEXTENSION_VARIANT_TYPE_NIL;
  Type elements = GDEXTENSION_VARIANT_TYPE_NIL;

  static FullType of(const Value& value);
  friend bool operator==(const FullType&, const FullType&) = default;
};

/// Writes values in the format of shapes.hpp. Past the end of its buffer it only counts.
class ValueWriter {
public:
  explicit ValueWriter(std::span<std::byte> buffer) : buffer_(buffer) {}

  /// On false, problem() says why.
  [[nodiscard]] bool write(const Value& value, int depth = 0);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// The end of a sentence about the value: "holds an Object, ...".
  [[nodiscard]] const std::string& problem() const { return problem_; }

private:
  bool write_type(Type type);
  void write_count(std::size_t count);
  bool write_text(const Value& string);
  bool write_elements(const Value& array, int depth);
  bool write_entries(const Value& dictionary, int depth);
  bool write_strings(const Value& packed);
  void put(const void* data, std::size_t size, const Shape& shape = {});
  bool fail(std::string problem);

  std::span<std::byte> buffer_;
  std::size_t size_ = 0;
  std::string problem_;
};

Result<Value> encode(const Value& value);

}  // namespace rollback::godot
