#include "src/basics/game_calls.hpp"

namespace rollback::detail {
namespace {

// A cut must not fall inside a character of UTF-8.
std::string_view shortened(std::string_view reason) noexcept {
  std::size_t size = 120;
  while (size > 1 && size < reason.size() &&
         (static_cast<unsigned char>(reason[size]) & 0xC0U) == 0x80U) {
    --size;
  }
  return reason.substr(0, size);
}

}  // namespace

Result<Bytes> save_game(Game& game, std::span<std::byte> buffer, Frame frame) {
  const std::size_t size = game.save(buffer);
  const std::string_view reason = game.take_save_or_load_failure();
  if (!reason.empty() || size > buffer.size()) {
    return save_failure(reason, size, buffer.size(), frame);
  }
  return Bytes(buffer.first(size));
}

Result<void> load_game(Game& game, Bytes state, Frame frame) {
  game.load(state);
  const std::string_view reason = game.take_save_or_load_failure();
  return reason.empty() ? Result<void>() : load_failure(reason, frame);
}

Error save_failure(std::string_view reason, std::size_t size, std::size_t capacity,
                   Frame frame) noexcept {
  return reason.empty()
             ? Error(ErrorCode::state_too_large, "Game::save needs ", size, " bytes at frame ",
                     frame, ", but Config::max_state_size is ", capacity)
             : Error(ErrorCode::game_failed, "Game::save failed at frame ", frame, ": ",
                     shortened(reason));
}

Error load_failure(std::string_view reason, Frame frame) noexcept {
  return Error(ErrorCode::game_failed, "Game::load failed for the state of frame ", frame, ": ",
               shortened(reason));
}

}  // namespace rollback::detail
