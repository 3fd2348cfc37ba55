#pragma once

// What the manual's fragments take for granted. They are compiled, but never linked.

#include <array>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include <rollback/rollback.hpp>

#define CHECK(condition) static_cast<void>(static_cast<bool>(condition))

namespace manual {

using namespace std::chrono_literals;

struct Vector {
  std::int32_t x, y;
};

struct MyGame : rollback::PlainGame<std::int32_t, std::uint8_t> {
  explicit MyGame(rollback::Bytes setup = {});
  void update(std::span<const std::uint8_t> inputs, const rollback::Step& step) override;
};

struct MyWrapper : rollback::NonBlockingSocket {
  explicit MyWrapper(rollback::NonBlockingSocket& inner);
  void send_to(const rollback::Address& to, rollback::Bytes datagram) noexcept override;
  void receive(std::size_t max_attempts, rollback::DatagramSink& sink) noexcept override;
};

struct Mixer {
  void play(std::uint64_t handle, const rollback::Cue& cue, int age);
  void fade_out(std::uint64_t handle);
};

struct Lobby {
  bool send(std::uint64_t to, const std::string& text);
  std::optional<std::string> receive(std::uint64_t from);
};

void draw_bar(std::uint64_t done, std::uint64_t total);
void show(std::string_view text);
void show(const rollback::Address& from, int channel, rollback::Bytes message);

extern bool hosting, everyone_is_ready, sent, punch_lands;
extern std::int32_t buttons, chat_channel, hit, victim, x, y, setup;
extern std::uint64_t id, my_id, their_id, lobby_id;
extern std::string key_text, username, password;
extern rollback::Bytes text, settings;
extern rollback::Address peer, address, relay, host_address, viewer_address, address_of_b;
extern rollback::NonBlockingSocket &socket, &udp, &envelope, &a, &b, &inner_a, &inner_b;
extern rollback::Config config;
extern std::vector<rollback::Player> players;
extern rollback::P2PSession session;
extern rollback::Step step;
extern rollback::EffectLedger ledger;
extern rollback::SimulatedNetwork network;
extern rollback::PairKey key;
extern rollback::Invite invite;
extern rollback::Identity identity;
extern rollback::ChannelSocket channel;
extern std::vector<rollback::PublicKey> keys;
extern std::uint64_t match_id, match_seed;
extern rollback::Frame frame, last;
extern rollback::Result<rollback::Replay> replay;
extern MyGame game;
extern Mixer mixer;
extern Lobby lobby;

}  // namespace manual
