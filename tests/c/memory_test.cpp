#include "tests/c/machines.hpp"

namespace rollback::c_test {
namespace {

// Its only state is a list in the heap, which grows by one input a frame.
struct ListGame {
  static std::uint32_t ROLLBACK_CALL save(void* /*user*/, void* /*buffer*/,
                                          std::uint32_t /*capacity*/) {
    return 0;
  }
  static void ROLLBACK_CALL load(void* /*user*/, const void* /*state*/, std::uint32_t /*size*/) {}
  static void ROLLBACK_CALL advance(void* user, const rollback_step* step) {
    auto& self = *static_cast<ListGame*>(user);
    const auto length = static_cast<std::uint32_t>(step->frame);
    auto* list =
        static_cast<std::uint8_t*>(rollback_memory_reallocate(self.memory, *self.root, length + 1));
    rollback_memory_mark(self.memory, static_cast<void*>(self.root), sizeof *self.root);
    *self.root = list;
    if (step->frame != self.forgets_at) {
      rollback_memory_mark(self.memory, list + length, 1);
    }
    list[length] = static_cast<std::uint8_t>(length + 1);
  }

  rollback_memory* memory = nullptr;
  void** root = nullptr;
  std::int32_t forgets_at = -1;
};

TEST_CASE("C: a region and its heap are rolled back, and outlive their handle") {
  rollback_memory_config settings{};
  settings.struct_size = sizeof settings;
  ListGame game;
  CHECK(rollback_memory_create(&settings, &game.memory) == ROLLBACK_ERROR_INVALID_CONFIG);
  settings.size = 20'000;
  settings.tracking = ROLLBACK_TRACKING_MARKS;
  settings.not_portable = 1;
  settings.heap_offset = 8192;
  REQUIRE_OK(rollback_memory_create(&settings, &game.memory));
  rollback_memory_info info{};
  info.struct_size = sizeof info;
  REQUIRE_OK(rollback_memory_get_info(game.memory, &info));
  CHECK((info.size == 20'000 && info.tracking == ROLLBACK_TRACKING_MARKS));
  game.root = static_cast<void**>(info.bytes);
  CHECK(rollback_memory_reallocate(game.memory, nullptr, 15'000) == nullptr);
  CHECK(rollback_memory_reallocate(nullptr, nullptr, 1) == nullptr);

  rollback_config config;
  REQUIRE_OK(rollback_config_init(&config, sizeof config));
  config.input_size = 1;
  config.memory = game.memory;
  rollback_session* session = nullptr;
  REQUIRE_OK(rollback_synctest_create(&config, 1, nullptr, &session));
  rollback_game callbacks{};
  callbacks.struct_size = sizeof callbacks;
  callbacks.user = &game;
  callbacks.save = ListGame::save;
  callbacks.load = ListGame::load;
  callbacks.advance = ListGame::advance;
  game.forgets_at = 50;
  std::int32_t status = 0;
  for (int frame = 0; frame < 50; ++frame) {
    REQUIRE_OK(rollback_session_tick(session, &callbacks, &status));
    REQUIRE(status == ROLLBACK_TICK_ADVANCED);
  }
  CHECK(rollback_session_tick(session, &callbacks, &status) == ROLLBACK_ERROR_INVALID_STATE);
  rollback_memory_destroy(game.memory);
  CHECK(static_cast<std::uint8_t*>(*game.root)[49] == 50);
  rollback_session_destroy(session);
}

}  // namespace
}  // namespace rollback::c_test
