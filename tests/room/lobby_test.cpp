#include "sockets/channel/control_stream.hpp"
#include "src/room/seed_draw.hpp"
#include "tests/room/rooms.hpp"

namespace rollback::test {
namespace {

TEST_CASE("members without a slot watch with one call, also those that come later") {
  Rooms rooms({.max_members = 4});
  Visitor& player = rooms.join();
  Visitor& early = rooms.join();
  CHECK(fails_with(early->spectate(DiceGame::config()), ErrorCode::invalid_state, "next_match"));
  rooms.play_match(2);
  rooms.take_part(early);
  CHECK(fails_with(early->play(DiceGame::config()), ErrorCode::invalid_state, "no slot"));
  CHECK(fails_with(player->spectate(DiceGame::config()), ErrorCode::invalid_state, "has a slot"));
  Visitor& late = rooms.join();
  rooms.take_part(late);
  must(player.session->finish(400));
  must(rooms.host().session->finish(400));
  for (Visitor* watcher : {&early, &late}) {
    REQUIRE(rooms.run_until([&] { return watcher->spectator->end_reason().has_value(); }));
    CHECK(watcher->spectator->current_frame() == 401);
    CHECK(watcher->game.state == player.game.state);
  }
}

TEST_CASE("a session that play() did not make admits only the spectators that it was given") {
  Rooms rooms({.max_members = 3});
  Visitor& player = rooms.join();
  Visitor& watcher = rooms.join();
  must(rooms.host()->start_match(
      std::array{rooms.host()->local_address(), player->local_address()}));
  Config config = DiceGame::config();
  config.max_spectators = 1;
  rooms.play(rooms.host(), config);
  rooms.play(player, config);
  rooms.take_part(watcher);
  rooms.run(2s);
  CHECK(player.session->spectator_count() == 0);
  CHECK(watcher.spectator->current_frame() == 0);
}

TEST_CASE("a newcomer takes an open slot in mid-match, and another takes it after them") {
  Rooms rooms({.max_members = 5});
  Visitor& founder = rooms.join();
  CHECK(fails_with(founder->take_slot(), ErrorCode::invalid_state, "no match"));
  CHECK(fails_with(rooms.host()->start_match(std::array{Address()}), ErrorCode::invalid_address,
                   "at least one"));
  must(rooms.host()->start_match(
      std::array{rooms.host()->local_address(), Address(), founder->local_address()}));
  CHECK(rooms.take_part(rooms.host()).players[1].is_reserved());
  rooms.take_part(founder);
  for (int turn = 0; turn < 2; ++turn) {
    rooms.run(1s);
    Visitor& newcomer = rooms.join();
    CHECK(rooms.take_part(newcomer).local_player == -1);
    rooms.run(turn * 1s);  // The second one watches first.
    must(newcomer->take_slot());
    const MatchStart start = rooms.take_part(newcomer);
    CHECK(start.local_player == 1);
    CHECK(start.under_way);
    const Frame joined = founder.session->current_frame();
    REQUIRE(rooms.run_until([&] { return newcomer.session->confirmed_frame() > joined + 200; }));
    CHECK(must(founder.session->peer_stats(1)).round_trip > 0ms);

    Visitor& too_late = rooms.join();
    rooms.run(200ms);
    CHECK(fails_with(too_late->take_slot(), ErrorCode::room_full, "no open slot"));
    too_late.leave();
    newcomer.leave();
  }
  CHECK(!founder.session->end_reason());
}

TEST_CASE("a seed has every player's randomness, from the first moment that they are members") {
  Rooms rooms({.max_members = 3});
  Visitor& one = rooms.join();
  Visitor& other = rooms.join();
  const std::array slots{one->local_address(), rooms.host()->local_address(),
                         other->local_address(), one->local_address()};
  for (int match = 0; match < 3; ++match) {
    must(rooms.host()->start_match(slots));
    const MatchStart start = rooms.host()->next_match().value();
    rooms.run(300ms);
    for (Visitor* guest : {&one, &other}) {
      const MatchStart heard = (*guest)->next_match().value();
      CHECK(heard.seed == start.seed);
      CHECK(heard.seed_is_fair);
    }
  }
  // The host tries seeds until it likes one.
  for (int match = 0; match < 2; ++match) {
    must(rooms.host()->start_match(slots));
    rooms.run(300ms);
  }
  CHECK(!one->next_match().value().seed_is_fair);
}

TEST_CASE("a guest's badly signed share does not make the seed look unfair to the others") {
  using namespace detail;
  Rooms rooms({.max_members = 3});
  Visitor& honest = rooms.join();
  Visitor& liar = rooms.join();
  const Address host = rooms.host()->local_address();
  const std::array slots{honest->local_address(), liar->local_address()};
  rooms.run(300ms);
  liar.paused = true;  // The test answers the next pledge in its place.
  must(rooms.host()->start_match(slots));
  ControlStream& stream = control_of(liar->channel());
  std::optional<RoomMessage> message;
  REQUIRE(rooms.run_until([&] {
    liar->channel().poll();
    message = read_room_message(stream.next_from(host).value_or(Bytes()));
    return message && std::holds_alternative<PledgeMessage>(*message);
  }));
  const ShareMessage share{std::get<PledgeMessage>(message.value()).pledge, {std::byte{1}}};
  ByteVector buffer(max_room_message_size);
  must(stream.send(host, write_room_message(share, buffer), Delivery::reliable));
  liar.paused = false;
  rooms.run(300ms);
  CHECK(honest->next_match().value().seed_is_fair);

  must(rooms.host()->start_match(slots));
  rooms.run(300ms);
  CHECK(honest->next_match().value().seed_is_fair);
  CHECK(!liar->next_match().value().seed_is_fair);
}

// The host and two guests, with the ids 1 to 3.
struct Drawers {
  Drawers() {
    for (std::uint64_t id = 1; id <= 3; ++id) {
      identities.push_back(must(Identity::generate()));
      members.push_back({Address::from_id(id), identities.back().public_key()});
    }
  }

  std::vector<Identity> identities;
  std::vector<RoomMember> members;
};

TEST_CASE("a guest sees each way in which a host could choose the seed") {
  using namespace detail;
  const Drawers room;
  const Address guest = Address::from_id(2);
  enum Cheat : std::uint8_t {
    none,
    other_seed,
    other_secret,
    other_share,
    own_share,
    second_share,
    redraw
  };
  for (const Cheat cheat :
       {none, other_seed, other_secret, other_share, own_share, second_share, redraw}) {
    SeedWitness witness;
    DrawMessage draw{.revealed = {std::byte{7}}};
    if (cheat == redraw) {
      witness.answer({}, room.identities[1]);
    }
    draw.shares[1] = witness.answer({pledge_of(draw.revealed)}, room.identities[1]).share;
    const auto flip_if = [&](Cheat wanted) {
      return cheat == wanted ? std::byte{1} : std::byte{0};
    };
    draw.revealed[1] ^= flip_if(other_secret);
    draw.shares[0][0] ^= flip_if(own_share);
    draw.shares[1][0] ^= flip_if(other_share);
    draw.shares[2][0] ^= flip_if(second_share);
    witness.take(draw);
    const StartMessage start{
        .seed = seed_of(draw) + (cheat == other_seed ? 1 : 0), .slot_count = 3, .slots = {1, 2, 2}};
    CHECK(witness.judge(start, {}, guest, room.members) == (cheat == none));
  }
}

TEST_CASE("a host cannot choose the seed by telling each guest another share of the other") {
  using namespace detail;
  const Drawers room;
  std::array<SeedWitness, 2> witnesses;
  DrawMessage honest{.revealed = {std::byte{7}}};
  for (std::size_t guest = 0; guest < 2; ++guest) {
    honest.shares[guest] =
        witnesses[guest].answer({pledge_of(honest.revealed)}, room.identities[1 + guest]).share;
  }
  for (std::size_t guest = 0; guest < 2; ++guest) {
    for (const bool lies : {false, true}) {
      DrawMessage told = honest;
      told.shares[1 - guest][0] ^= lies ? std::byte{1} : std::byte{0};
      SeedWitness witness = witnesses[guest];
      witness.take(told);
      const StartMessage start{.seed = seed_of(told), .slot_count = 2, .slots = {2, 3}};
      CHECK(witness.judge(start, {}, Address::from_id(2 + guest), room.members) == !lies);
    }
  }
  DrawMessage swapped = honest;
  std::swap(swapped.shares[0], swapped.shares[1]);
  CHECK(seed_of(swapped) == seed_of(honest));
}

}  // namespace
}  // namespace rollback::test
