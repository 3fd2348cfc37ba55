#pragma once

#include <optional>
#include <string>

#include <rollback/result.hpp>
#include <rollback/state_description.hpp>

#include "shapes.hpp"
#include "value.hpp"

namespace rollback::godot {

/// Reads values in the format of shapes.hpp, from bytes that may be anything. Godot sees only parts
/// that were checked, and the memory taken is in proportion to the bytes.
class ValueReader {
public:
  /// With a `description`, it also names what it reads.
  explicit ValueReader(Bytes bytes, StateDescription* description = nullptr)
      : bytes_(bytes), unclaimed_(bytes.size()), description_(description) {}

  /// The next value, or nothing if the bytes are not what a ValueWriter writes.
  [[nodiscard]] std::optional<Value> read(std::string_view name = {});

  [[nodiscard]] bool at_end() const { return offset_ == bytes_.size(); }

private:
  std::optional<Value> read_value(Type required, int depth);
  std::optional<Value> read_numbers(Type type);
  std::optional<Value> read_packed(Type type);
  std::optional<Value> read_text(Type type);
  std::optional<Value> read_strings();
  std::optional<Value> read_elements(int depth);
  std::optional<Value> read_entries(int depth);
  std::optional<Type> read_type(std::string_view label);
  std::optional<std::size_t> read_count(std::size_t least_size);
  bool take(void* into, std::size_t size, const Shape& shape = {});

  // These do nothing without a description.
  void name_next(std::string_view suffix, const Shape& shape, std::size_t count = 1);
  void name_numbers(const Shape& shape, std::size_t offset);
  void enter(std::size_t parent_length, std::size_t index);

  Bytes bytes_;
  std::size_t offset_ = 0;
  std::size_t unclaimed_;  // Each element takes a byte, so all counts together fit in the size.
  StateDescription* description_;
  std::string path_;
};

Result<Value> decode(Bytes bytes);

}  // namespace rollback::godot
