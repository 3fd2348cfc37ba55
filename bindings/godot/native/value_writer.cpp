#include "value_writer.hpp"

#include <algorithm>

namespace rollback::godot {

FullType FullType::of(const Value& value) {
  static const Name of_elements("get_typed_builtin");
  static const Name of_keys("get_typed_key_builtin");
  static const Name of_values("get_typed_value_builtin");
  const auto ask = [&](const Name& method) {
    return static_cast<Type>(value.call(method).integer());
  };
  FullType full{.type = value.type()};
  if (full.type == GDEXTENSION_VARIANT_TYPE_ARRAY) {
    full.elements = ask(of_elements);
  } else if (full.type == GDEXTENSION_VARIANT_TYPE_DICTIONARY) {
    full.keys = ask(of_keys);
    full.elements = ask(of_values);
  }
  return full;
}

bool ValueWriter::write(const Value& value, int depth) {
  if (depth > max_nesting) {
    return fail("is nested more than " + std::to_string(max_nesting) + " deep, or holds itself");
  }
  if (size_ > limits::max_state_size) {
    return fail("is larger than 64 MiB");
  }
  const Type type = value.type();
  if (!write_type(type)) {
    return false;
  }
  switch (type) {
    case GDEXTENSION_VARIANT_TYPE_NIL:
      return true;
    case GDEXTENSION_VARIANT_TYPE_STRING:
      return write_text(value);
    case GDEXTENSION_VARIANT_TYPE_STRING_NAME:
    case GDEXTENSION_VARIANT_TYPE_NODE_PATH:
      return write_text(value.converted(GDEXTENSION_VARIANT_TYPE_STRING));
    case GDEXTENSION_VARIANT_TYPE_ARRAY:
      return write_elements(value, depth);
    case GDEXTENSION_VARIANT_TYPE_DICTIONARY:
      return write_entries(value, depth);
    case GDEXTENSION_VARIANT_TYPE_PACKED_STRING_ARRAY:
      return write_strings(value);
    default:
      break;
  }
  const Shape shape = shape_of(type);
  if (!is_packed(type)) {
    put(value.inner(), shape.size(), shape);
    return true;
  }
  const std::size_t count = value.size();
  write_count(count);
  if (count > 0) {
    put(engine.packed_data_const[type](value.inner()), count * shape.size(), shape);
  }
  return true;
}

bool ValueWriter::write_type(Type type) {
  if (!is_value_type(type)) {
    return fail("holds the type " + name_of(type) +
                ", which means nothing on another machine. Use an index or a name");
  }
  const auto tag = static_cast<std::uint8_t>(type);
  put(&tag, 1);
  return true;
}

void ValueWriter::write_count(std::size_t count) {
  const auto narrow = static_cast<std::uint32_t>(count);
  put(&narrow, sizeof narrow);
}

bool ValueWriter::write_text(const Value& string) {
  const std::u32string_view text = string.characters();
  write_count(text.size());
  put(text.data(), text.size() * sizeof(char32_t));
  return std::ranges::all_of(text, is_character) || fail("holds text that is not Unicode");
}

bool ValueWriter::write_elements(const Value& array, int depth) {
  bool written = write_type(FullType::of(array).elements);
  const std::size_t count = array.size();
  write_count(count);
  for (std::size_t index = 0; index < count && written; ++index) {
    written = write(array.element(index), depth + 1);
  }
  return written;
}

// A script can see the order of the keys, so that order is part of the value.
bool ValueWriter::write_entries(const Value& dictionary, int depth) {
  static const Name keys_of("keys");
  static const Name values_of("values");
  const FullType full = FullType::of(dictionary);
  bool written = write_type(full.keys) && write_type(full.elements);
  const Value keys = dictionary.call(keys_of);
  const Value values = dictionary.call(values_of);
  const std::size_t count = keys.size();
  write_count(count);
  for (std::size_t index = 0; index < count && written; ++index) {
    written = write(keys.element(index), depth + 1) && write(values.element(index), depth + 1);
  }
  return written;
}

bool ValueWriter::write_strings(const Value& packed) {
  const Value array = packed.converted(GDEXTENSION_VARIANT_TYPE_ARRAY);
  const std::size_t count = array.size();
  write_count(count);
  bool written = true;
  for (std::size_t index = 0; index < count && written; ++index) {
    written = write_text(array.element(index));
  }
  return written;
}

void ValueWriter::put(const void* data, std::size_t size, const Shape& shape) {
  if (size > 0 && size_ + size <= buffer_.size()) {
    std::memcpy(&buffer_[size_], data, size);
    settle_nans(buffer_.subspan(size_, size), shape);
  }
  size_ += size;
}

bool ValueWriter::fail(std::string problem) {
  problem_ = std::move(problem);
  return false;
}

Result<Value> encode(const Value& value) {
  ValueWriter counter({});
  if (!counter.write(value)) {
    return Error(ErrorCode::invalid_argument, "The value ", counter.problem(), ".");
  }
  if (counter.size() > limits::max_state_size) {
    return Error(ErrorCode::invalid_argument, "The value is larger than 64 MiB.");
  }
  std::vector<std::byte> bytes(counter.size());
  static_cast<void>(ValueWriter(bytes).write(value));
  return Value(Bytes(bytes));
}

}  // namespace rollback::godot
