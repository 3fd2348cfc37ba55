#pragma once

// For the calls of a part that the build lacks; see stubs.cmake.

#include <rollback/c/basics.h>

namespace rollback::c {

rollback_result fail_missing(const char* message) noexcept;

}  // namespace rollback::c
