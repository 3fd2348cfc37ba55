#pragma once

// The format of a value, in states and in messages. All numbers are little-endian.
//
//   A value            its Variant.Type (1 byte), then one of the following
//   bool               0 or 1 (1)
//   Numbers, vectors   as they lie in memory, with one pattern for every NaN
//   Packed arrays      a count (4), then the elements
//   Text of any kind   a count (4), then UTF-32
//   Array              its element type or 0 (1), a count (4), then values
//   Dictionary         its key and value types or 0 (2), a count (4), then pairs of values in order
//
// Equal values have equal bytes, and there is no way to write an object.

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <rollback/state_description.hpp>

#include "engine.hpp"

namespace rollback::godot {

static_assert(std::endian::native == std::endian::little);

inline constexpr int max_nesting = 32;

/// A type that consists of equal numbers, or an element of a packed array of those.
struct Shape {
  FieldKind kind = FieldKind::bytes;
  std::size_t width = 0;  ///< Bytes in a number, or 0 if the type is of another sort.
  std::size_t count = 1;
  std::string_view members{};  ///< One letter for each number. Without it, they are indexed.

  [[nodiscard]] constexpr std::size_t size() const { return width * count; }
};

constexpr Shape shape_of(Type type) {
  constexpr FieldKind real = FieldKind::floating_point;
  constexpr FieldKind whole = FieldKind::signed_integer;
  switch (type) {
    case GDEXTENSION_VARIANT_TYPE_BOOL:
    case GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY:
      return {FieldKind::unsigned_integer, 1};
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY:
      return {whole, 4};
    case GDEXTENSION_VARIANT_TYPE_INT:
    case GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY:
      return {whole, 8};
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT32_ARRAY:
      return {real, 4};
    case GDEXTENSION_VARIANT_TYPE_FLOAT:
    case GDEXTENSION_VARIANT_TYPE_PACKED_FLOAT64_ARRAY:
      return {real, 8};
    case GDEXTENSION_VARIANT_TYPE_VECTOR2:
    case GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR2_ARRAY:
      return {real, 4, 2, "xy"};
    case GDEXTENSION_VARIANT_TYPE_VECTOR3:
    case GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR3_ARRAY:
      return {real, 4, 3, "xyz"};
    case GDEXTENSION_VARIANT_TYPE_VECTOR4:
    case GDEXTENSION_VARIANT_TYPE_QUATERNION:
    case GDEXTENSION_VARIANT_TYPE_PACKED_VECTOR4_ARRAY:
      return {real, 4, 4, "xyzw"};
    case GDEXTENSION_VARIANT_TYPE_COLOR:
    case GDEXTENSION_VARIANT_TYPE_PACKED_COLOR_ARRAY:
      return {real, 4, 4, "rgba"};
    case GDEXTENSION_VARIANT_TYPE_PLANE:
      return {real, 4, 4, "xyzd"};
    case GDEXTENSION_VARIANT_TYPE_VECTOR2I:
      return {whole, 4, 2, "xy"};
    case GDEXTENSION_VARIANT_TYPE_VECTOR3I:
      return {whole, 4, 3, "xyz"};
    case GDEXTENSION_VARIANT_TYPE_VECTOR4I:
      return {whole, 4, 4, "xyzw"};
    case GDEXTENSION_VARIANT_TYPE_RECT2I:
      return {whole, 4, 4};
    case GDEXTENSION_VARIANT_TYPE_RECT2:
      return {real, 4, 4};
    case GDEXTENSION_VARIANT_TYPE_TRANSFORM2D:
    case GDEXTENSION_VARIANT_TYPE_AABB:
      return {real, 4, 6};
    case GDEXTENSION_VARIANT_TYPE_BASIS:
      return {real, 4, 9};
    case GDEXTENSION_VARIANT_TYPE_TRANSFORM3D:
      return {real, 4, 12};
    case GDEXTENSION_VARIANT_TYPE_PROJECTION:
      return {real, 4, 16};
    default:
      return {};
  }
}

constexpr bool is_packed(Type type) {
  return type >= GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY;
}

/// False for RID, Object, Callable and Signal, which mean nothing on another machine.
constexpr bool is_value_type(std::size_t type) {
  return type < GDEXTENSION_VARIANT_TYPE_RID ||
         (type > GDEXTENSION_VARIANT_TYPE_SIGNAL && type < type_count);
}

/// Godot reports any other as an error, and replaces it.
constexpr bool is_character(char32_t code) {
  return code != 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

/// Gives every NaN the same bits, since processors differ in them. True if that changed any.
template <class Real, class Bits, Bits Quiet>
bool settle_nans_of(std::span<std::byte> numbers) {
  bool changed = false;
  for (std::size_t offset = 0; offset < numbers.size(); offset += sizeof(Real)) {
    Bits bits = 0;
    std::memcpy(&bits, &numbers[offset], sizeof bits);
    if (std::isnan(std::bit_cast<Real>(bits)) && bits != Quiet) {
      bits = Quiet;
      std::memcpy(&numbers[offset], &bits, sizeof bits);
      changed = true;
    }
  }
  return changed;
}

inline bool settle_nans(std::span<std::byte> numbers, const Shape& shape) {
  if (shape.kind != FieldKind::floating_point) {
    return false;
  }
  return shape.width == 4 ? settle_nans_of<float, std::uint32_t, 0x7FC0'0000>(numbers)
                          : settle_nans_of<double, std::uint64_t, 0x7FF8ULL << 48U>(numbers);
}

}  // namespace rollback::godot
