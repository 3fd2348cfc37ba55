#include <algorithm>
#include <limits>

#include <rollback/tracked_heap.hpp>

#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

rollback_result ROLLBACK_CALL rollback_memory_create(const rollback_memory_config* config,
                                                     rollback_memory** memory) {
  return create(memory, [&] {
    rollback_memory_config plain{};
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    if (plain.address > std::numeric_limits<std::uintptr_t>::max() ||
        plain.heap_offset > plain.size) {
      return fail_argument("config has an address or a heap_offset that is out of range");
    }
    Result<TrackedMemory> made =
        TrackedMemory::create({.size = plain.size,
                               .tracking = static_cast<Tracking>(plain.tracking),
                               .portable = plain.not_portable == 0,
                               .address = static_cast<std::uintptr_t>(plain.address)});
    ROLLBACK_C_TRY(report(made));
    std::shared_ptr<TrackedMemory> shared = try_make_shared<TrackedMemory>(std::move(*made));
    ROLLBACK_C_NEED_MEMORY(shared);
    return give_handle(memory, std::move(shared), plain.heap_offset);
  });
}

void ROLLBACK_CALL rollback_memory_destroy(rollback_memory* memory) {
  delete memory;
}

rollback_result ROLLBACK_CALL rollback_memory_get_info(const rollback_memory* memory,
                                                       rollback_memory_info* info) {
  ROLLBACK_C_NEED(memory);
  TrackedMemory& region = *memory->memory;
  return write_struct(rollback_memory_info{.struct_size = sizeof(rollback_memory_info),
                                           .size = narrow(region.bytes().size()),
                                           .tracking = static_cast<std::int32_t>(region.tracking()),
                                           .padding = 0,
                                           .bytes = region.bytes().data()},
                      info, "info");
}

rollback_result ROLLBACK_CALL rollback_memory_mark(rollback_memory* memory, const void* bytes,
                                                   uint32_t size) {
  ROLLBACK_C_NEED(memory);
  memory->memory->mark({static_cast<const std::byte*>(bytes), bytes != nullptr ? size : 0});
  return ok;
}

void* ROLLBACK_CALL rollback_memory_reallocate(rollback_memory* memory, void* block,
                                               uint64_t size) {
  if (memory == nullptr || size > limits::max_memory_size) {
    return nullptr;
  }
  return detail::place_heap(*memory->memory, memory->heap_offset)
      .reallocate(block, static_cast<std::size_t>(size));
}

rollback_result ROLLBACK_CALL rollback_memory_get_heap_used(const rollback_memory* memory,
                                                            uint32_t* size) {
  ROLLBACK_C_NEED(memory);
  ROLLBACK_C_NEED(size);
  *size = saturate(detail::place_heap(*memory->memory, memory->heap_offset).used());
  return ok;
}
