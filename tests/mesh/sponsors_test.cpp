#include <array>
#include <set>

#include "tests/mesh/meshes.hpp"

namespace rollback::test {
namespace {

// Notes the low bits of each frame on which the machine's own rows admit someone.
void watch_admissions(Machine& sponsor, std::set<Frame>& frames) {
  sponsor.tap.any_filter = [&frames](const Address& /*to*/, Bytes datagram) {
    codec::native::SentData sent;
    if (codec::native::is_data(datagram) && !codec::native::decode(datagram, sent) &&
        sent.data.rows.note && sent.data.rows.note->kind == codec::native::Note::Kind::admit) {
      frames.insert(sent.data.rows.first + sent.data.rows.count - 1);
    }
    return true;
  };
}

TEST_CASE("two sponsors may each admit a newcomer on the same frame") {
  int collisions = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    INFO("seed " << seed);
    MatchSetup setup = continuing(4, quick_link, seed);
    setup.config.hot_join = HotJoinMode::on;
    setup.config.protocol = Protocol::native;
    Match match(setup);
    std::array<std::set<Frame>, 2> admissions;
    for (const std::size_t sponsor : {0U, 1U}) {
      for (const std::size_t newcomer : {2U, 3U}) {
        match[sponsor].players[newcomer] = Player::reserved(match[newcomer].address);
      }
      match[sponsor + 2].mode = Machine::Mode::frozen;
      watch_admissions(match[sponsor], admissions[sponsor]);
    }
    match.run(1s);
    for (const int sponsor : {0, 1}) {
      Machine& newcomer = match[static_cast<std::size_t>(sponsor) + 2];
      newcomer.rejoin();
      newcomer.session =
          must(P2PSession::join(newcomer.config, newcomer.players, newcomer.tap, sponsor));
      must(newcomer.session->add_observer(newcomer));
    }
    match.run(3s);
    check_full_speed(match, setup.owners);
    REQUIRE((!admissions[0].empty() && !admissions[1].empty()));
    collisions += *admissions[0].begin() == *admissions[1].begin() ? 1 : 0;
    for (const auto& machine : match.machines()) {
      CHECK(machine->count(EventKind::desync_detected) == 0);
      for (const std::size_t slot : setup.owners) {
        CHECK(!machine->absent(machine->session->confirmed_frame(), slot));
      }
    }
    match.inputs_follow_script = false;
    match.check_agreement();
  }
  CHECK(collisions > 0);
}

}  // namespace
}  // namespace rollback::test
