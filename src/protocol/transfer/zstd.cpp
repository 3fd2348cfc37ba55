// The target rollback::zstd.

// For the contexts that live in the caller's memory, and so never allocate.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <rollback/zstd.hpp>

#include "src/protocol/transfer/compression.hpp"

namespace rollback {
namespace {

constexpr int fastest_level = 1;

std::size_t size_or_zero(std::size_t result) noexcept {
  return ZSTD_isError(result) != 0 ? 0 : result;
}

constexpr Zstd functions{
    .compress = {.memory_size = []() noexcept { return ZSTD_estimateCCtxSize(fastest_level); },
                 .start = [](std::span<std::byte> memory) noexcept -> void* {
                   return ZSTD_initStaticCCtx(memory.data(), memory.size());
                 },
                 .run =
                     [](void* context, Bytes from, std::span<std::byte> to) noexcept {
                       return size_or_zero(ZSTD_compressCCtx(static_cast<ZSTD_CCtx*>(context),
                                                             to.data(), to.size(), from.data(),
                                                             from.size(), fastest_level));
                     }},
    .expand = {.memory_size = []() noexcept { return ZSTD_estimateDCtxSize(); },
               .start = [](std::span<std::byte> memory) noexcept -> void* {
                 return ZSTD_initStaticDCtx(memory.data(), memory.size());
               },
               .run =
                   [](void* context, Bytes from, std::span<std::byte> to) noexcept {
                     return size_or_zero(ZSTD_decompressDCtx(static_cast<ZSTD_DCtx*>(context),
                                                             to.data(), to.size(), from.data(),
                                                             from.size()));
                   }}};

}  // namespace

const Zstd* zstd() noexcept {
  return &functions;
}

}  // namespace rollback
