#pragma once

#include <cstdlib>
#include <iostream>
#include <string_view>
#include <type_traits>
#include <utility>

#include <rollback/result.hpp>

namespace engines {

[[noreturn]] inline void stop(std::string_view reason) {
  std::cerr << reason << '\n';
  std::exit(1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
}

template <class T>
T need(rollback::Result<T> result) {
  if (!result) {
    stop(result.error().message());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace engines
