#include "src/c/boundary.hpp"

#include <array>
#include <exception>

#include "src/c/missing.hpp"

namespace rollback::c {
namespace {

// Far above any struct of ours, and below most values that were never set.
constexpr std::uint32_t max_struct_size = 4096;

thread_local std::array<char, 512> last_error_text{};

}  // namespace

rollback_result fail(rollback_result code, std::string_view message) noexcept {
  last_error_text[message.copy(last_error_text.data(), last_error_text.size() - 1)] = '\0';
  return code;
}

rollback_result fail(const Error& error) noexcept {
  return fail(result_of(error.code()), error.message());
}

rollback_result fail_null(std::string_view name) noexcept {
  return fail_argument(name, " is null");
}

rollback_result fail_for_memory() noexcept {
  return fail(ROLLBACK_ERROR_OUT_OF_MEMORY, "not enough memory");
}

rollback_result fail_missing(const char* message) noexcept {
  return fail(ROLLBACK_ERROR_SYSTEM_ERROR, message);
}

#ifdef __cpp_exceptions
rollback_result fail_with_current_exception() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return fail_for_memory();
  } catch (const std::exception& exception) {
    const Error error(ErrorCode::system_error, "an exception was thrown: ", exception.what());
    return fail(ROLLBACK_ERROR_EXCEPTION, error.message());
  } catch (...) {
    return fail(ROLLBACK_ERROR_EXCEPTION, "an exception of an unknown type was thrown");
  }
}
#endif

rollback_result check_struct_size(std::uint32_t size, std::size_t alignment,
                                  std::string_view name) noexcept {
  // A size that is not a multiple of the alignment could end in the middle of a pointer.
  if (size == 0 || size > max_struct_size || size % alignment != 0) {
    return fail_argument("the struct_size of ", name, " is ", size,
                         "; set it to the size of the struct");
  }
  return ok;
}

rollback_result read_struct_bytes(const void* source, std::span<std::byte> known,
                                  std::string_view name) noexcept {
  const Bytes given(static_cast<const std::byte*>(source), struct_size_of(source));
  const std::size_t shared = std::min(given.size(), known.size());
  for (std::size_t offset = shared; offset < given.size(); ++offset) {
    if (given[offset] != std::byte{0}) {
      return fail_argument(name, " sets a field at byte ", offset,
                           " that needs a later release of this library");
    }
  }
  std::memcpy(known.data(), source, shared);
  return ok;
}

void write_struct_bytes(Bytes known, void* target, std::uint32_t size) noexcept {
  std::memset(target, 0, size);
  std::memcpy(target, known.data(), std::min<std::size_t>(size, known.size()));
  std::memcpy(target, &size, sizeof size);
}

rollback_result read_bytes(const void* data, std::uint32_t size, Bytes& bytes,
                           std::string_view name) noexcept {
  if (data == nullptr && size > 0) {
    return fail_null(name);
  }
  bytes = {static_cast<const std::byte*>(data), size};
  return ok;
}

rollback_result write_text(std::string_view value, char* text, std::uint32_t capacity) noexcept {
  ROLLBACK_C_NEED(text);
  if (value.size() >= capacity) {
    std::fill_n(text, std::min(capacity, std::uint32_t{1}), '\0');
    return fail_argument("the text needs ", value.size() + 1, " bytes, and capacity is ", capacity);
  }
  text[value.copy(text, value.size())] = '\0';
  return ok;
}

rollback_result write_secret(std::string secret, char* text, std::uint32_t capacity) noexcept {
  const rollback_result result = write_text(secret, text, capacity);
  volatile char* letters = secret.data();  // So that the stores are not optimised away.
  for (std::size_t index = 0; index < secret.size(); ++index) {
    letters[index] = '\0';
  }
  return result;
}

rollback_result read_address(const rollback_address* source, Address& address,
                             std::string_view name) noexcept {
  if (source == nullptr) {
    return fail_null(name);
  }
  const auto& ip = source->ip;
  switch (source->kind) {
    case ROLLBACK_ADDRESS_NONE:
      address = {};
      return ok;
    case ROLLBACK_ADDRESS_ID:
      address = Address::from_id(source->id);
      return ok;
    case ROLLBACK_ADDRESS_IPV4:
      address = Address::from_ipv4({ip[0], ip[1], ip[2], ip[3]}, source->port);
      return ok;
    case ROLLBACK_ADDRESS_IPV6:
      address = Address::from_ipv6(std::to_array(ip), source->port, source->scope);
      return ok;
    default:
      return fail(Error(ErrorCode::invalid_address, "the kind of ", name, " is ", source->kind,
                        ", which is no ROLLBACK_ADDRESS_ value"));
  }
}

rollback_result read_addresses(const rollback_address* source, std::uint32_t count,
                               std::span<Address> addresses, std::string_view name) noexcept {
  if (count > addresses.size()) {
    return fail_argument("there are ", count, " ", name, ", and the limit is ", addresses.size());
  }
  for (std::size_t index = 0; index < count; ++index) {
    ROLLBACK_C_TRY(read_address(source + index, addresses[index], name));
  }
  return ok;
}

rollback_address to_c(const Address& address) noexcept {
  rollback_address plain{.kind = static_cast<std::uint16_t>(address.kind()),
                         .port = address.port(),
                         .scope = address.scope(),
                         .id = address.id(),
                         .ip = {}};
  std::ranges::copy(address.ip(), plain.ip);
  return plain;
}

}  // namespace rollback::c

const char* ROLLBACK_CALL rollback_last_error() {
  return rollback::c::last_error_text.data();
}
