// Sessions on top of the side channel.

#include <rollback/replay.hpp>

#include "codec/native/datagram.hpp"
#include "tests/sockets/channel/seat.hpp"
#include "tests/sockets/inbox.hpp"

namespace rollback::test {
namespace {

TEST_CASE("no datagram or snapshot of the last match reaches the next") {
  Lobby lobby({.delay = 20ms}, {.max_state_size = 50'000});
  Inbox inbox;
  lobby[1].tick = [&] {
    const UncountedAllocations bookkeeping;
    lobby[1].channel->receive(256, inbox);
  };
  lobby.run(1s);
  const std::string snapshot(20'000, 's');
  for (const char* datagram : {"old", "new"}) {
    lobby[0].channel->set_match(lobby[0].channel->match() + 1);
    lobby[1].channel->set_match(lobby[0].channel->match());
    lobby[0].channel->send_to(lobby[1].address, text_bytes(datagram));
    lobby[0].channel->send_to(lobby[1].address, text_bytes(snapshot));
    lobby[0].channel->send_to(lobby[1].address, text_bytes(snapshot));
  }
  lobby.run(1s);
  CHECK((inbox.texts == Texts{"new", snapshot}));
  CHECK(lobby[1].channel->stats().other_match == 2);
}

TEST_CASE("rematches run on the same sockets while late packets keep coming") {
  Lobby lobby({.delay = 20ms, .duplication = 0.5, .reordering = 0.3, .reorder_delay = 700ms});
  for (std::uint32_t match = 1; match <= 4; ++match) {
    lobby[0].channel->set_match(match);
    lobby[1].channel->set_match(match);
    const std::uint64_t filtered = lobby[0].channel->stats().other_match;
    Seat one(lobby, 0, small_match());
    Seat other(lobby, 1, small_match());
    must(one.session->finish(120));
    must(other.session->finish(120));
    REQUIRE(
        lobby.run_until([&] { return one.session->end_reason() && other.session->end_reason(); }));
    CHECK(one.session->end_reason() == EndReason::finished);
    CHECK((one.game.state == other.game.state));
    CHECK((lobby[0].channel->stats().other_match > filtered) == (match > 1));
    CHECK(one.session->stats().rejected[RejectReason::unknown_token] == 0);
    CHECK(lobby.link().match == match);
  }
}

TEST_CASE("a match's inputs leave first, and lose no frame to a transfer") {
  Lobby lobby({.delay = 30ms}, {.channels = {4 * mebibyte}});
  Seat one(lobby, 0, small_match());
  Seat other(lobby, 1, small_match());
  lobby.run(1s);
  must(lobby.send(0, noise(4 * mebibyte, 1)));
  Duration fragment_sent_at{};
  int inputs = 0;
  int inputs_behind_fragments = 0;
  lobby[0].uplink.filter = [&](const codec::channel::Packet& packet, Bytes datagram) {
    const Bytes inner = datagram.subspan(packet.index() == 0 ? ChannelSocket::overhead : 0);
    const bool is_input =
        packet.index() == 0 && (codec::native::is_data(inner) ||
                                (inner[0] == std::byte{0xF5} && inner[8] == std::byte{2}));
    inputs += is_input ? 1 : 0;
    inputs_behind_fragments += is_input && fragment_sent_at == lobby.now() ? 1 : 0;
    if (std::holds_alternative<codec::channel::Fragment>(packet)) {
      fragment_sent_at = lobby.now();
    }
    return true;
  };
  REQUIRE(lobby.run_until([&] { return !lobby[1].arrivals.empty(); }, 6s));
  lobby[0].uplink.filter = nullptr;
  CHECK(inputs > 0);
  CHECK(inputs_behind_fragments == 0);
  CHECK(one.session->stats().stalled_ticks + other.session->stats().stalled_ticks == 0);
}

TEST_CASE("a hot-join carries a state of 1 MiB once, over 1,200-byte datagrams and 5% loss") {
  for (const std::size_t machines : {2U, 3U}) {
    INFO(machines << " machines");
    Lobby lobby(lossy_path, {.max_state_size = mebibyte}, machines);
    const Config config{.input_size = 1,
                        .max_state_size = mebibyte,
                        .disconnect_timeout = 1s,
                        .stall_timeout = 2s,
                        .on_disconnect = OnDisconnect::continue_without,
                        .save_interval = 8,
                        .hot_join = HotJoinMode::on,
                        .protocol = Protocol::v2};
    std::deque<Seat> seats;
    for (std::size_t slot = 0; slot < machines; ++slot) {
      seats.emplace_back(lobby, slot, config);
    }
    lobby.run(1s);
    Member& crashed = lobby.members.back();
    crashed.uplink.filter = [](const codec::channel::Packet&, Bytes) { return false; };
    seats.pop_back();
    crashed.uplink.filter = nullptr;
    lobby.restart(crashed);
    Seat& joiner = seats.emplace_back(lobby, machines - 1, config, true);
    must(joiner.session->start_recording({.buffer_size = 1}));
    REQUIRE(lobby.run_until([&] { return joiner.saw(EventKind::snapshot_loaded); }, 8s));
    lobby.run(3s);

    std::uint64_t carried = 0;
    for (std::size_t slot = 0; slot + 1 < machines; ++slot) {
      const ChannelPeerStats link = must(lobby[slot].channel->peer_stats(crashed.address));
      carried += link.bytes_sent - link.bytes_resent;
      const PeerStats peer = must(joiner.session->peer_stats(static_cast<int>(slot)));
      CHECK(peer.checksums_compared > 0);
      CHECK(peer.checksum_mismatches == 0);
      CHECK(seats[slot].saw(EventKind::player_joined));
      CHECK(!seats[slot].saw(EventKind::join_aborted));
      CHECK(!seats[slot].saw(EventKind::large_datagram));
    }
    CHECK(carried / 1024 == mebibyte / 1024);

    ByteVector file(2 * mebibyte);
    file.resize(joiner.session->drain_recording(file));
    const Replay replay = must(Replay::parse(file));
    CHECK(replay.info().start_state.value_or(Bytes()).size() == mebibyte);
  }
}

TEST_CASE("a state that the channel was not sized for is refused, with the remedy") {
  Lobby lobby({}, {.max_state_size = 20'000});
  Config config{.input_size = 1,
                .max_state_size = 40'000,
                .hot_join = HotJoinMode::on,
                .protocol = Protocol::v2};
  const std::array players{Player::local(), Player::remote(lobby[1].address)};
  CHECK(fails_with(P2PSession::create(config, players, *lobby[0].channel),
                   ErrorCode::invalid_config, "ChannelConfig::max_state_size"));
  config.protocol = Protocol::automatic;  // The native protocol moves states by itself.
  CHECK(P2PSession::create(config, players, *lobby[0].channel));
  lobby[0].channel->send_to(lobby[1].address, noise(40'000, 0));
  CHECK(lobby[0].channel->stats().oversize == 1);
}

TEST_CASE("the delay that a lobby advises after 5 s avoids stalls in a lossy mesh") {
  for (const Duration trip : {65ms, 125ms}) {
    Lobby lobby({.delay = trip, .jitter = 10ms, .loss = 0.02}, {}, 3);
    lobby.run(5s);
    const std::array players{lobby[0].address, lobby[1].address, lobby[2].address};
    std::deque<Seat> seats;
    for (std::size_t slot = 0; slot < players.size(); ++slot) {
      Config config = small_match();
      config.input_delay = lobby[slot].channel->recommended_input_delay(config, players).value();
      seats.emplace_back(lobby, slot, config);
    }
    lobby.run(5s);
    const SessionStats before = seats[0].session->stats();
    lobby.run(60s);
    const SessionStats after = seats[0].session->stats();
    CHECK(after.frames_advanced - before.frames_advanced > 3590);
    CHECK(after.stalled_ticks - before.stalled_ticks <= 2);
  }
}

}  // namespace
}  // namespace rollback::test
