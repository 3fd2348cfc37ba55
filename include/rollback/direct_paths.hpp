#pragma once

#include <cstddef>
#include <string_view>

#include <rollback/address.hpp>
#include <rollback/result.hpp>
#include <rollback/socket.hpp>

namespace rollback {

/// A socket that finds its own way to a peer once the two have swapped some text, as IceSocket
/// does. Give one to RoomConfig::direct_paths, and the room makes all of these calls.
class DirectPaths : public NonBlockingSocket {
public:
  /// The most bytes in a signal.
  static constexpr std::size_t max_signal_size = 8192;

  /// Starts to look for a path. `own` is our address, as `peer` knows it.
  virtual Result<void> open_path(const Address& own, const Address& peer) noexcept = 0;

  /// Forgets a peer.
  virtual void close_path(const Address& peer) noexcept = 0;

  /// The next text to carry to `peer`, once, or an empty one. It lives until the next call.
  virtual std::string_view next_signal(const Address& peer) noexcept = 0;

  /// Takes a text from `peer`. It may be anything, so check it.
  virtual void take_signal(const Address& peer, std::string_view signal) noexcept = 0;
};

}  // namespace rollback
