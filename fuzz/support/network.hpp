#pragma once

// The network of a fuzzed match. It checks what sessions send, and lets one machine lie.

#include <array>
#include <cstddef>
#include <deque>
#include <functional>

#include <rollback/socket.hpp>

#include "fuzz/support/native_forger.hpp"

namespace rollback::fuzz {

inline constexpr std::size_t max_machines = 6;

// One direction between two machines.
struct Path {
  enum class Mode { open, cut, held };

  Mode mode = Mode::open;
  std::deque<ByteVector> in_flight;
  std::array<ByteVector, all_kinds> newest;  // The last honest message of each kind.
  std::uint32_t conn_id = 1;
  std::uint64_t lost_kinds = 0;  // A bit for each kind of message that never arrives.
  int sent = 0;                  // In the sender's present call.
  int detours = 0;               // Likewise.
  int parts = 0;                 // Likewise: Pieces and Recaps.
  int answers = 0;               // Likewise.
};

class Network {
public:
  // Machine `i` has the address Address::from_id(i).
  class Port final : public NonBlockingSocket {
  public:
    Port(Network& network, std::size_t index) noexcept : network_(network), index_(index) {}

    void send_to(const Address& to, Bytes datagram) noexcept override;

    // It ignores the budget, as a careless custom socket might.
    void receive(std::size_t max_attempts, DatagramSink& sink) noexcept override;

    [[nodiscard]] std::size_t max_datagram_size(const Address& /*to*/) const noexcept override {
      return network_.datagram_size;
    }

  private:
    Network& network_;
    std::size_t index_;
  };

  explicit Network(std::size_t machines) : machines_(machines), paths_(machines * machines) {}

  Path& path(std::size_t from, std::size_t to) noexcept { return paths_[(from * machines_) + to]; }

  // Before each call into a session, since the caps on what it sends are for one call.
  void begin_call(std::size_t machine) noexcept;

  // From now on, every path loses that kind of message and no other. With `all_kinds`, none.
  void lose_everywhere(std::size_t kind) noexcept;

  // The newest message of a kind on that path, or else on any; empty if there has been none.
  Bytes model(std::size_t from, std::size_t to, std::size_t kind) noexcept;

  std::size_t datagram_size = NonBlockingSocket::default_max_datagram_size;
  int protocols = 1;  // In the poll that falls back to v2, two of them answer requests.

  // May change each datagram as it is sent.
  std::function<void(std::size_t from, std::size_t to, std::size_t kind, ByteVector& datagram)>
      tamper;

private:
  std::size_t machines_;
  std::vector<Path> paths_;
};

}  // namespace rollback::fuzz
