#include <rollback/frame_limiter.hpp>
#include <rollback/hooks.hpp>

#include "src/c/handles.hpp"

using namespace rollback;
using namespace rollback::c;

struct rollback_limiter : detail::Allocated {  // NOLINT(readability-identifier-naming): C names it.
  FrameLimiter limiter;
};

namespace {

class CallbackClock final : public Clock {
public:
  CallbackClock(rollback_now_fn read, rollback_release_fn release, void* user) noexcept
      : read_(read), release_(release), user_(user) {}
  CallbackClock(const CallbackClock&) = delete;
  CallbackClock& operator=(const CallbackClock&) = delete;
  ~CallbackClock() override {
    if (release_ != nullptr) {
      release_(user_);
    }
  }

  [[nodiscard]] Duration now() const noexcept override { return Duration(read_(user_)); }

private:
  rollback_now_fn read_;
  rollback_release_fn release_;
  void* user_;
};

}  // namespace

uint32_t ROLLBACK_CALL rollback_version() {
  static_assert(ROLLBACK_VERSION == ROLLBACK_PROJECT_VERSION, "update include/rollback/c/basics.h");
  return ROLLBACK_VERSION;
}

rollback_result ROLLBACK_CALL rollback_check_api_level(uint32_t level) {
  return level <= ROLLBACK_API_LEVEL
             ? ok
             : fail(Error(ErrorCode::other_version,
                          "the rollback library that was loaded has API level ", ROLLBACK_API_LEVEL,
                          ", and this program needs level ", level,
                          "; replace it with a newer one"));
}

rollback_result ROLLBACK_CALL rollback_address_parse(const char* text, rollback_address* address) {
  ROLLBACK_C_NEED(text);
  ROLLBACK_C_NEED(address);
  return give_address(Address::parse(text), *address);
}

rollback_result ROLLBACK_CALL rollback_address_to_text(const rollback_address* address, char* text,
                                                       uint32_t capacity) {
  Address value;
  ROLLBACK_C_TRY(read_address(address, value, "address"));
  return guard([&] { return write_text(value.to_string(), text, capacity); });
}

rollback_result ROLLBACK_CALL rollback_checksum_of(const void* state, uint32_t size,
                                                   rollback_checksum* checksum) {
  Bytes bytes;
  ROLLBACK_C_TRY(read_bytes(state, size, bytes, "state"));
  ROLLBACK_C_NEED(checksum);
  *checksum = to_c(checksum_of(bytes));
  return ok;
}

rollback_result ROLLBACK_CALL rollback_checksum_to_text(const rollback_checksum* checksum,
                                                        char* text, uint32_t capacity) {
  ROLLBACK_C_NEED(checksum);
  return guard([&] {
    return write_text(to_string(Checksum{checksum->low, checksum->high}), text, capacity);
  });
}

rollback_result ROLLBACK_CALL rollback_set_allocator(rollback_allocate_fn allocate,
                                                     rollback_deallocate_fn deallocate,
                                                     void* user) {
  return report(set_allocator({allocate, deallocate, user}));
}

void ROLLBACK_CALL rollback_set_assertion_handler(rollback_assertion_fn handler, void* user) {
  set_assertion_handler(handler, user);
}

rollback_result ROLLBACK_CALL rollback_clock_create(rollback_now_fn now,
                                                    rollback_release_fn release, void* user,
                                                    rollback_clock** clock) {
  return create(clock, [&] {
    ROLLBACK_C_NEED(now);
    // The clock comes last: once it exists, a failure would call `release`.
    std::unique_ptr<rollback_clock> handle(new (std::nothrow) rollback_clock);
    ROLLBACK_C_NEED_MEMORY(handle);
    handle->clock = try_make_shared<CallbackClock>(now, release, user);
    ROLLBACK_C_NEED_MEMORY(handle->clock);
    *clock = handle.release();
    return ok;
  });
}

void ROLLBACK_CALL rollback_clock_destroy(rollback_clock* clock) {
  delete clock;
}

rollback_result ROLLBACK_CALL rollback_clock_get_now(const rollback_clock* clock, int64_t* now_ns) {
  ROLLBACK_C_NEED(now_ns);
  const std::shared_ptr<const Clock> shared = share(clock);
  *now_ns = (shared != nullptr ? *shared : steady_clock()).now().count();
  return ok;
}

rollback_result ROLLBACK_CALL rollback_limiter_create(rollback_limiter** limiter) {
  return create(limiter, [&] { return give_handle(limiter, FrameLimiter()); });
}

rollback_result ROLLBACK_CALL rollback_limiter_wait(rollback_limiter* limiter, int64_t period_ns,
                                                    int64_t* late_ns) {
  ROLLBACK_C_NEED(limiter);
  const Duration late = limiter->limiter.wait(Duration(period_ns));
  if (late_ns != nullptr) {
    *late_ns = late.count();
  }
  return ok;
}

void ROLLBACK_CALL rollback_limiter_destroy(rollback_limiter* limiter) {
  delete limiter;
}
