#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <rollback/game.hpp>
#include <rollback/result.hpp>

namespace rollback::detail {

// Game::save and Game::load, with each way that they can fail. `frame` is for the message.
Result<Bytes> save_game(Game& game, std::span<std::byte> buffer, Frame frame);
Result<void> load_game(Game& game, Bytes state, Frame frame);

// The same errors, for the paths that call the game directly because they run on every frame.
// An empty `reason` means that the state did not fit.
Error save_failure(std::string_view reason, std::size_t size, std::size_t capacity,
                   Frame frame) noexcept;
Error load_failure(std::string_view reason, Frame frame) noexcept;

}  // namespace rollback::detail
