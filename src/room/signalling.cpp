#include "src/room/signalling.hpp"

#include <algorithm>

namespace rollback::detail {

Signalling::~Signalling() {
  for (Path& path : known_) {
    close(path);
  }
}

std::string_view Signalling::next_signal(const Address& member, std::uint64_t restarts) noexcept {
  const std::string_view signal = open(member, restarts) ? socket_->next_signal(member) : "";
  return signal.size() <= DirectPaths::max_signal_size ? signal : "";
}

void Signalling::take_signal(const Address& member, std::uint64_t restarts, Bytes signal) noexcept {
  if (open(member, restarts)) {
    socket_->take_signal(member, {reinterpret_cast<const char*>(signal.data()), signal.size()});
  }
}

void Signalling::forget(const Address& member) noexcept {
  if (const auto path = std::ranges::find(known_, member, &Path::member); path != known_.end()) {
    close(*path);
  }
}

bool Signalling::open(const Address& member, std::uint64_t restarts) noexcept {
  auto path = std::ranges::find(known_, member, &Path::member);
  if (path != known_.end() && path->restarts == restarts) {
    return path->is_open;
  }
  forget(member);
  // The room has fewer links than there are places.
  path = std::ranges::find(known_, Address(), &Path::member);
  *path = {member, restarts,
           socket_->open_path(own_, member) && paths_->add_direct(member, *socket_)};
  return path->is_open;
}

void Signalling::close(Path& path) noexcept {
  if (path.is_open) {
    paths_->remove_direct(path.member);
    socket_->close_path(path.member);
  }
  path = {};
}

}  // namespace rollback::detail
