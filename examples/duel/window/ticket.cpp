#include "window/ticket.hpp"

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "window/recording.hpp"

namespace duel {
namespace {

// Not among the replays, which players pass around.
std::filesystem::path ticket_file() {
  return data_folder() / "rejoin.txt";
}

std::string next_line(std::istream& file) {
  std::array<char, 512> line{};
  file.getline(line.data(), line.size());
  return line.data();
}

}  // namespace

std::optional<Ticket> Ticket::load() {
  std::error_code error;
  const auto written = std::filesystem::last_write_time(ticket_file(), error);
  if (error || decltype(written)::clock::now() - written > std::chrono::minutes(15)) {
    return std::nullopt;
  }
  std::ifstream file(ticket_file());
  const std::string relay = next_line(file);
  const std::string invite = next_line(file);
  const rollback::Result<rollback::Identity> identity = rollback::Identity::parse(next_line(file));
  return identity ? std::optional(Ticket{relay, invite, *identity}) : std::nullopt;
}

void Ticket::discard() {
  std::error_code none_there;
  std::filesystem::remove(ticket_file(), none_there);
}

bool Ticket::save() const {
  using std::filesystem::perms;
  std::ofstream file(ticket_file());
  std::error_code error;
  std::filesystem::permissions(ticket_file(), perms::owner_read | perms::owner_write, error);
  return !error && file << relay << '\n'
                        << invite << '\n'
                        << identity.export_secret() << '\n'
                        << std::flush;
}

}  // namespace duel
