#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <fstream>

#include "src/basics/pasted_text.hpp"
#include "tools/commands.hpp"
#include "tools/relay/relay.hpp"
#include "tools/text_input.hpp"

namespace rollback::tool {

Result<std::string> read_ticket_key(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::array<char, 2048> start{};  // More than any key, so that what is cut off is too long anyway.
  stream.read(start.data(), start.size());
  if (!stream.is_open() || stream.bad()) {
    return Error(ErrorCode::file_not_found, "cannot read the ticket key's file");
  }
  const std::string_view text(start.data(), static_cast<std::size_t>(stream.gcount()));
  const auto line = LineReader(text, text.size()).next();
  // An empty key would open the relay to everyone.
  if (!line || detail::trim(line->text).empty()) {
    return Error(
        ErrorCode::invalid_key,
        "the first line of the ticket key's file is empty; `rollback keygen pair` makes a key");
  }
  return std::string(detail::trim(line->text));
}

int ticket(const std::filesystem::path& key_file, std::string_view player, std::uint32_t seconds) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(player.data(), player.data() + player.size(), number);
  if (error != std::errc() || end != player.data() + player.size()) {
    return fail("--player needs a whole number from 0 to 18446744073709551615");
  }
  const Result<std::string> key = read_ticket_key(key_file);
  if (!key) {
    return fail(key.error().message());
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::seconds(1);
  const Result<std::string> issued =
      RelayServer::issue_ticket(*key, number, static_cast<std::uint64_t>(now) + seconds);
  if (!issued) {
    return fail(issued.error().message());
  }
  std::puts(issued->c_str());
  return exit_ok;
}

}  // namespace rollback::tool
