#include <bit>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
namespace {

struct DescriptionHandle : rollback_description, detail::Allocated {
  DescriptionHandle() noexcept : rollback_description{&own, &own, true} {}

  StateDescription own;
};

rollback_result check_writable(const rollback_description* description) noexcept {
  ROLLBACK_C_NEED(description);
  return description->writable != nullptr
             ? ok
             : fail_argument("description belongs to a replay, and cannot change");
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_description_create(rollback_description** description) {
  return create(description, [&] {
    *description = new (std::nothrow) DescriptionHandle;
    ROLLBACK_C_NEED_MEMORY(*description);
    return ok;
  });
}

void ROLLBACK_CALL rollback_description_destroy(rollback_description* description) {
  if (description != nullptr && description->is_handle) {
    delete static_cast<DescriptionHandle*>(description);
  }
}

rollback_result ROLLBACK_CALL rollback_description_add(rollback_description* description,
                                                       const char* name, uint32_t offset,
                                                       uint32_t size, int32_t kind,
                                                       uint32_t count) {
  ROLLBACK_C_TRY(check_writable(description));
  ROLLBACK_C_NEED(name);
  ROLLBACK_C_TRY(check_constant(kind, FieldKind::pointer, "kind", "ROLLBACK_FIELD_"));
  return guard([&] {
    description->writable->fields.push_back(
        {name, offset, size, static_cast<FieldKind>(kind), count});
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_description_set_big_endian(rollback_description* description,
                                                                  int32_t big_endian) {
  ROLLBACK_C_TRY(check_writable(description));
  description->writable->byte_order = big_endian != 0 ? std::endian::big : std::endian::little;
  return ok;
}

rollback_result ROLLBACK_CALL rollback_description_get_field(
    const rollback_description* description, uint32_t index, rollback_field* field) {
  ROLLBACK_C_NEED(description);
  const StateDescription& contents = *description->contents;
  return give_item(contents.fields, index, field, "field", [&](const Field& found) {
    return rollback_field{.struct_size = 0,
                          .offset = saturate(found.offset),
                          .size = saturate(found.size),
                          .kind = static_cast<int32_t>(found.kind),
                          .count = saturate(found.count),
                          .big_endian = contents.byte_order == std::endian::big,
                          .name = found.name.c_str()};
  });
}
