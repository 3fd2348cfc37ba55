#include "value_reader.hpp"

#include <algorithm>

namespace rollback::godot {
namespace {

constexpr Type any_type = GDEXTENSION_VARIANT_TYPE_NIL;

const Name& no_class() {
  static const Name empty("");
  return empty;
}

}  // namespace

std::optional<Value> ValueReader::read(std::string_view name) {
  if (description_ != nullptr) {
    path_ = name;
  }
  return read_value(any_type, 0);
}

std::optional<Value> ValueReader::read_value(Type required, int depth) {
  const std::optional<Type> type = read_type(" (type)");
  if (!type || depth > max_nesting || (required != any_type && type != required)) {
    return std::nullopt;
  }
  switch (*type) {
    case GDEXTENSION_VARIANT_TYPE_NIL:
      return Value();
    case GDEXTENSION_VARIANT_TYPE_STRING:
    case GDEXTENSION_VARIANT_TYPE_STRING_NAME:
    case GDEXTENSION_VARIANT_TYPE_NODE_PATH:
      return read_text(*type);
    case GDEXTENSION_VARIANT_TYPE_ARRAY:
      return read_elements(depth);
    case GDEXTENSION_VARIANT_TYPE_DICTIONARY:
      return read_entries(depth);
    case GDEXTENSION_VARIANT_TYPE_PACKED_STRING_ARRAY:
      return read_strings();
    default:
      return is_packed(*type) ? read_packed(*type) : read_numbers(*type);
  }
}

std::optional<Value> ValueReader::read_numbers(Type type) {
  const Shape shape = shape_of(type);
  std::array<std::uint64_t, shape_of(GDEXTENSION_VARIANT_TYPE_PROJECTION).size() / 8> numbers{};
  name_numbers(shape, offset_);
  if (!take(numbers.data(), shape.size(), shape) ||
      (type == GDEXTENSION_VARIANT_TYPE_BOOL && numbers[0] > 1)) {
    return std::nullopt;
  }
  Value value;
  engine.wrap[type](&value, numbers.data());
  return value;
}

std::optional<Value> ValueReader::read_packed(Type type) {
  const Shape shape = shape_of(type);
  const std::optional<std::size_t> count = read_count(shape.size());
  if (!count) {
    return std::nullopt;
  }
  if (shape.count == 1) {
    name_next("", shape, *count);
  } else if (description_ != nullptr) {
    const std::size_t parent = path_.size();
    for (std::size_t index = 0; index < *count; ++index) {
      enter(parent, index);
      name_numbers(shape, offset_ + (index * shape.size()));
    }
  }
  Value value = Value::make(type);
  value.resize(*count);
  if (*count > 0 && !take(engine.packed_data[type](value.inner()), *count * shape.size(), shape)) {
    return std::nullopt;
  }
  return value;
}

std::optional<Value> ValueReader::read_text(Type type) {
  const std::optional<std::size_t> count = read_count(sizeof(char32_t));
  if (!count) {
    return std::nullopt;
  }
  std::u32string text(*count, U'\0');
  name_next("", {FieldKind::unsigned_integer, sizeof(char32_t)}, *count);
  const bool is_path = type == GDEXTENSION_VARIANT_TYPE_NODE_PATH;
  if (!take(text.data(), *count * sizeof(char32_t)) || !std::ranges::all_of(text, is_character) ||
      (is_path && text.find(U"::") != std::u32string::npos)) {
    return std::nullopt;
  }
  Value value = Value(text).converted(type);
  // Godot tidies a path such as "a//b", which a writer therefore never has.
  if (is_path && value.converted(GDEXTENSION_VARIANT_TYPE_STRING).characters() != text) {
    return std::nullopt;
  }
  return value;
}

std::optional<Value> ValueReader::read_strings() {
  const std::optional<std::size_t> count = read_count(sizeof(std::uint32_t));
  if (!count) {
    return std::nullopt;
  }
  Value strings = Value::make(GDEXTENSION_VARIANT_TYPE_PACKED_STRING_ARRAY);
  const std::size_t parent = path_.size();
  for (std::size_t index = 0; index < *count; ++index) {
    enter(parent, index);
    const std::optional<Value> text = read_text(GDEXTENSION_VARIANT_TYPE_STRING);
    if (!text) {
      return std::nullopt;
    }
    strings.append(*text);
  }
  return strings;
}

std::optional<Value> ValueReader::read_elements(int depth) {
  const std::optional<Type> type = read_type(" (element type)");
  const std::optional<std::size_t> count = read_count(1);
  if (!type || !count) {
    return std::nullopt;
  }
  Value array = Value::array();
  if (type != any_type) {
    const Value no_script;
    engine.array_set_typed(array.inner(), *type, no_class().get(), &no_script);
  }
  array.resize(*count);
  const std::size_t parent = path_.size();
  for (std::size_t index = 0; index < *count; ++index) {
    enter(parent, index);
    std::optional<Value> element = read_value(*type, depth + 1);
    if (!element) {
      return std::nullopt;
    }
    *static_cast<Value*>(engine.array_at(array.inner(), static_cast<GDExtensionInt>(index))) =
        std::move(*element);
  }
  return array;
}

std::optional<Value> ValueReader::read_entries(int depth) {
  const std::optional<Type> key_type = read_type(" (key type)");
  const std::optional<Type> value_type = read_type(" (value type)");
  const std::optional<std::size_t> count = read_count(2);
  if (!key_type || !value_type || !count) {
    return std::nullopt;
  }
  Value dictionary = Value::make(GDEXTENSION_VARIANT_TYPE_DICTIONARY);
  if (key_type != any_type || value_type != any_type) {
    const Value no_script;
    engine.dictionary_set_typed(dictionary.inner(), *key_type, no_class().get(), &no_script,
                                *value_type, no_class().get(), &no_script);
  }
  const std::size_t parent = path_.size();
  for (std::size_t index = 0; index < *count; ++index) {
    if (description_ != nullptr) {
      path_.resize(parent);
      enter(path_.append(".keys()").size(), index);
    }
    const std::optional<Value> key = read_value(*key_type, depth + 1);
    if (key && description_ != nullptr) {
      path_.resize(parent);
      path_.append("[").append(key->text()).append("]");
    }
    std::optional<Value> value = key ? read_value(*value_type, depth + 1) : std::nullopt;
    if (!value) {
      return std::nullopt;
    }
    *static_cast<Value*>(engine.dictionary_at(dictionary.inner(), &*key)) = std::move(*value);
  }
  if (dictionary.size() != *count) {
    return std::nullopt;  // A key came twice.
  }
  return dictionary;
}

std::optional<Type> ValueReader::read_type(std::string_view label) {
  std::uint8_t tag = 0;
  name_next(label, {FieldKind::unsigned_integer, 1});
  if (!take(&tag, 1) || !is_value_type(tag)) {
    return std::nullopt;
  }
  return static_cast<Type>(tag);
}

std::optional<std::size_t> ValueReader::read_count(std::size_t least_size) {
  std::uint32_t count = 0;
  name_next(" (size)", {FieldKind::unsigned_integer, sizeof count});
  if (!take(&count, sizeof count) || count > (bytes_.size() - offset_) / least_size ||
      count > unclaimed_) {
    return std::nullopt;
  }
  unclaimed_ -= count;
  return count;
}

bool ValueReader::take(void* into, std::size_t size, const Shape& shape) {
  if (size > bytes_.size() - offset_) {
    return false;
  }
  const std::span numbers(static_cast<std::byte*>(into), size);
  std::ranges::copy(bytes_.subspan(offset_, size), numbers.begin());
  offset_ += size;
  return !settle_nans(numbers, shape);
}

void ValueReader::name_next(std::string_view suffix, const Shape& shape, std::size_t count) {
  if (description_ != nullptr && count > 0) {
    description_->fields.push_back(
        {path_ + std::string(suffix), offset_, shape.width, shape.kind, count});
  }
}

void ValueReader::name_numbers(const Shape& shape, std::size_t offset) {
  if (description_ == nullptr) {
    return;
  }
  if (shape.members.empty()) {
    description_->fields.push_back({path_, offset, shape.width, shape.kind, shape.count});
  }
  for (const char member : shape.members) {
    description_->fields.push_back({path_ + '.' + member, offset, shape.width, shape.kind});
    offset += shape.width;
  }
}

void ValueReader::enter(std::size_t parent_length, std::size_t index) {
  if (description_ != nullptr) {
    path_.resize(parent_length);
    path_.append("[").append(std::to_string(index)).append("]");
  }
}

Result<Value> decode(Bytes bytes) {
  ValueReader reader(bytes);
  std::optional<Value> value = reader.read();
  if (!value || !reader.at_end()) {
    return Error(ErrorCode::invalid_argument, "The bytes are not a value that the addon wrote.");
  }
  return std::move(*value);
}

}  // namespace rollback::godot
