// Signed records of matches with a start state, joins and repairs.

#include "tests/evidence/judging.hpp"
#include "tests/support/command.hpp"

namespace rollback::test {
namespace {

using evidence::Verdict;

constexpr LinkConditions lossy_link{.delay = 30ms, .jitter = 10ms, .loss = 0.05};

SignedSetup native_signed(std::vector<std::size_t> owners) {
  SignedSetup setup{.owners = std::move(owners), .link = lossy_link};
  setup.config.protocol = Protocol::native;
  return setup;
}

SignedSetup with_joins(std::vector<std::size_t> owners, bool last_is_awaited = true) {
  SignedSetup setup = native_signed(std::move(owners));
  setup.config.hot_join = HotJoinMode::on;
  setup.config.on_disconnect = OnDisconnect::continue_without;
  setup.last_is_awaited = last_is_awaited;
  return setup;
}

SignedSetup with_repairs(SignedSetup setup) {
  setup.config.on_desync = OnDesync::repair;
  setup.config.checksum_interval = 10;
  return setup;
}

void rejoin(SignedMatch& match, std::size_t machine) {
  match[machine].frozen = true;
  match.run(400);
  match.join(machine);
  match.run(300);
}

// The machine's game computes something else for a few frames, which a rollback does not undo.
void upset_and_repair(SignedMatch& match, std::size_t machine) {
  const Frame first = match[machine].session->current_frame() + 1;
  match[machine].game.cheats_from = first;
  while (match[machine].session->confirmed_frame() < first) {
    match.run(1);
  }
  match[machine].game.cheats_from.reset();
  match.run(250);
}

Frame finish_soon(SignedMatch& match) {
  const Frame last = match[0].session->current_frame() + 100;
  match.finish_at(last);
  return last;
}

Replay replay_of(SignedMatch& match, std::size_t machine) {
  return must(Replay::parse(match.file_of(machine)));
}

Verdict judge_chunks(const SignedMatch& match, const std::vector<LooseChunk>& chunks) {
  return judge(match, file_from(chunks));
}

Verdict judge_without_game(const SignedMatch& match, Bytes file) {
  return must(evidence::verify_replay(must(Replay::parse(file)),
                                      {.keys = match.keys, .accept_given_states = true}));
}

std::vector<LooseChunk>::iterator first_of(std::vector<LooseChunk>& chunks, codec::ChunkType type) {
  const auto found = std::ranges::find(chunks, type, &LooseChunk::type);
  REQUIRE(found != chunks.end());
  return found;
}

// Every machine's replay is signed to the end, and gives the same result.
void check_finished(SignedMatch& match, Frame last, const std::string& findings) {
  std::optional<std::uint64_t> tally;
  for (std::size_t machine = 0; machine < match.machines.size(); ++machine) {
    INFO("machine " << machine);
    TallyGame result;
    const Verdict verdict = judge(match, match.file_of(machine), &result);
    CHECK(summary_of(verdict.findings) == findings);
    CHECK(verdict.finished);
    CHECK(replay_of(match, machine).info().first_frame + verdict.vouched_frames == last + 1);
    CHECK(result.words[0] == tally.value_or(result.words[0]));
    tally = result.words[0];
    CHECK(!match[machine].witness->awaits_others());
    CHECK(match[machine].game.repeated_saves == 0);
  }
}

void check_nothing_seen(SignedMatch& match) {
  for (SignedMatch::Machine& machine : match.machines) {
    CHECK(seen_by(machine) == "");
  }
}

TEST_CASE("a joiner signs its part, and every replay verifies") {
  for (const auto& owners : {std::vector<std::size_t>{0, 1}, {0, 1, 2}, {0, 1, 2, 2}}) {
    SignedMatch match(with_joins(owners));
    const std::size_t joiner = owners.back();
    match.run(150 + (17 * static_cast<int>(owners.size())));
    match.join(joiner);
    match.run(300);
    check_finished(match, finish_soon(match), "");
    check_nothing_seen(match);

    const Frame joined = replay_of(match, joiner).info().first_frame;
    CHECK(joined > 150);
    const Verdict founders = judge(match, match.file_of(0));
    REQUIRE(founders.gaps.size() == 1);
    CHECK(std::cmp_equal(founders.gaps[0].player, joiner));
    CHECK(founders.gaps[0].first == 0);
    CHECK(founders.gaps[0].joined == joined);
    CHECK(judge(match, match.file_of(joiner)).gaps.empty());
  }
}

TEST_CASE("a player who rejoins signs again, and the verdict names the frames between") {
  SignedMatch match(with_joins({0, 1, 2}, false));
  match.run(220);
  rejoin(match, 1);
  rejoin(match, 2);
  rejoin(match, 1);
  check_finished(match, finish_soon(match), "");
  check_nothing_seen(match);
  const Verdict verdict = judge(match, match.file_of(0));
  REQUIRE(verdict.gaps.size() == 3);
  CHECK(verdict.gaps[0].player == 1);
  CHECK(verdict.gaps[0].first == 180);
  CHECK(verdict.gaps[2].joined == replay_of(match, 1).info().first_frame);
}

TEST_CASE("a verifier counts no given state unless it was asked to") {
  SignedMatch match(with_joins({0, 1}, false));
  match.run(220);
  rejoin(match, 1);
  finish_soon(match);
  const Verdict verdict = must(evidence::verify_replay(replay_of(match, 0), {match.keys}));
  CHECK(!verdict.finished);
  CHECK(verdict.vouched_frames == 180);
  CHECK(verdict.gaps.empty());
  CHECK(fails_with(evidence::verify_replay(replay_of(match, 1), {match.keys}),
                   ErrorCode::not_signed, "accept_given_states"));
}

// A sponsor tells a player who comes back that the match is at an earlier part's first frame. It
// then puts what they play from there in place of what they had played.
TEST_CASE("a match cannot be wound back to a join, and played again by a later session") {
  SignedMatch match(with_joins({0, 1, 2}));
  match.run(150);
  match.join(2);
  match.run(300);
  const Frame last = finish_soon(match);
  const Frame seam = replay_of(match, 2).info().first_frame;
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(0));
  for (LooseChunk& chunk : chunks) {
    std::optional<Checkpoint> checkpoint = checkpoint_in(chunk, 3);
    if (checkpoint && checkpoint->signer == 1 && checkpoint->frame > seam) {
      checkpoint->nonce[0] ^= std::byte{1};
      checkpoint->joined_at = seam;
      checkpoint->sign(digests_of(match).of(checkpoint->part),
                       detail::SigningKey(identity_number(1)));
      Checkpoint::Buffer buffer{};
      std::ranges::copy_backward(checkpoint->write(buffer), chunk.payload.end());
    }
  }
  const Replay replay = must(Replay::parse(file_from(chunks)));
  for (const bool accepts : {false, true}) {
    const Verdict verdict =
        must(evidence::verify_replay(replay, {.keys = match.keys, .accept_given_states = accepts}));
    CHECK(!verdict.finished);
    CHECK(verdict.signed_frames[0] > last);
    CHECK(verdict.signed_frames[1] == seam);
  }
}

TEST_CASE("a sponsor's false state proves nothing against the joiner") {
  SignedMatch match(with_joins({0, 1}));
  match[0].game.cheats_from = 70;
  match.run(150);
  match.join(1);
  match.run(300);
  finish_soon(match);
  CHECK(summary_of(judge(match, match.file_of(0)).findings) ==
        "dispute other_state 0; dispute other_state 1; proved wrong_state 0");
  CHECK(summary_of(judge(match, match.file_of(1)).findings) == "");
}

TEST_CASE("a joiner that tampers with its state is proved to, in both replays") {
  SignedMatch match(with_joins({0, 1}));
  match.run(150);
  match.join(1);
  match[1].game.cheats_from = 400;
  match.run(300);
  check_finished(match, finish_soon(match),
                 "dispute state_dispute 0; dispute state_dispute 1; proved wrong_state 1");
}

TEST_CASE("a joiner's replay with another first state is vouched for by nobody") {
  SignedMatch match(with_joins({0, 1}));
  match.run(150);
  match.join(1);
  match.run(300);
  finish_soon(match);
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(1));
  first_of(chunks, codec::ChunkType::start)->payload.back() ^= std::byte{1};
  const Verdict verdict = judge_chunks(match, chunks);
  CHECK(summary_of(verdict.findings) == "dispute other_state 0; dispute other_state 1");
  CHECK(verdict.vouched_frames == 0);
}

void lie_about_part(Checkpoint& checkpoint, std::uint64_t seed) {
  if (checkpoint.signer != 0 || checkpoint.part.cause == evidence::Part::Cause::opening) {
    return;
  }
  const auto frame = static_cast<std::uint64_t>(checkpoint.frame);
  const std::uint64_t lie = detail::Random((frame * 16) + seed).next() % 5;
  checkpoint.part.first -= lie == 0 ? 60 : 0;
  checkpoint.part.cause = lie == 1 ? evidence::Part::Cause::join : checkpoint.part.cause;
  checkpoint.part.state[0] ^= lie == 2 ? std::byte{1} : std::byte{0};
  checkpoint.joined_at = lie == 3 ? checkpoint.part.first : 0;
  checkpoint.inputs.chains[1][0] ^= lie == 4 ? std::byte{1} : std::byte{0};
}

TEST_CASE("false words about a part get nobody else blamed, and keep no honest signature out") {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    INFO("seed " << seed);
    SignedMatch match(with_repairs(with_joins({0, 1, 2})));
    edit_checkpoints(match, 0, [seed](std::uint64_t to, Checkpoint& checkpoint) {
      lie_about_part(checkpoint, (seed * 4) + to);
    });
    match.run(150);
    match.join(2);
    match.run(300);
    upset_and_repair(match, 0);
    const Frame last = finish_soon(match);
    for (const std::size_t honest : {1U, 2U}) {
      Verdict verdict = judge(match, match.file_of(honest));
      const Frame first = replay_of(match, honest).info().first_frame;
      CHECK(first + std::min(verdict.signed_frames[1], verdict.signed_frames[2]) > last);
      while (const std::optional<evidence::Finding> found = match[honest].witness->next_finding()) {
        verdict.findings.push_back(*found);
      }
      std::erase_if(verdict.findings, [](const evidence::Finding& found) {
        return found.standing() == evidence::Standing::dispute || found.player == 0;
      });
      CHECK(summary_of(verdict.findings) == "");
    }
  }
}

TEST_CASE("a repaired match is signed to its end, and shows the repair and the desync") {
  const std::string dispute =
      "dispute repaired -1; dispute state_dispute 0; dispute state_dispute 1";
  for (int ticks = 100; ticks < 160; ticks += 7) {
    INFO("after " << ticks << " ticks");
    SignedMatch match(with_repairs(native_signed({0, 1})));
    match.run(ticks);
    upset_and_repair(match, 1);
    check_finished(match, finish_soon(match), dispute + "; proved wrong_state 1");
    const Verdict verdict = judge_without_game(match, match.file_of(1));
    CHECK(summary_of(verdict.findings) == dispute);
    CHECK(verdict.repairs == std::vector{replay_of(match, 0).repairs()[0].frame});
    CHECK(seen_by(match[0]) == "dispute state_dispute 1");
  }
}

TEST_CASE("a player who imposes a state by repairs is named, and the one who took it is not") {
  SignedMatch match(with_repairs(native_signed({0, 1})));
  match.run(100);
  upset_and_repair(match, 0);
  CHECK(match[1].game.words[1] == 1);
  check_finished(match, finish_soon(match),
                 "dispute repaired -1; dispute state_dispute 0; dispute state_dispute 1; "
                 "proved wrong_state 0");
}

TEST_CASE("a machine that refuses a repair's state is in dispute, and no more") {
  SignedMatch match(with_repairs(native_signed({0, 1})));
  match[1].game.refuses_states = true;
  match.run(100);
  upset_and_repair(match, 0);
  match.run(600);
  for (const std::size_t machine : {0U, 1U}) {
    const Verdict verdict = judge(match, match.file_of(machine));
    const std::string findings = summary_of(verdict.findings);
    CHECK(!verdict.finished);
    CHECK(findings.find("dispute repaired") != std::string::npos);
    CHECK(findings.ends_with("dispute state_dispute 1; proved wrong_state 0"));
  }
  CHECK(seen_by(match[0]) == "dispute state_dispute 1");
}

TEST_CASE("no repair can be added, dropped or altered unnoticed") {
  SignedMatch match(with_repairs(native_signed({0, 1, 2})));
  match.run(100);
  upset_and_repair(match, 0);
  finish_soon(match);
  const Frame frame = replay_of(match, 0).repairs()[0].frame;
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(0));
  const auto repair = first_of(chunks, codec::ChunkType::repair);
  SUBCASE("dropped") {
    chunks.erase(repair);
  }
  SUBCASE("altered") {
    repair->payload.back() ^= std::byte{1};
  }
  SUBCASE("overridden by a second") {
    LooseChunk second = *repair;
    second.payload.back() ^= std::byte{1};
    chunks.insert(repair + 1, second);
  }
  for (const Verdict& verdict :
       {judge_chunks(match, chunks), judge_without_game(match, file_from(chunks))}) {
    const std::string findings = summary_of(verdict.findings);
    CHECK(!verdict.finished);
    CHECK(verdict.vouched_frames == frame);
    CHECK(findings.starts_with(
        "dispute other_state 0; dispute other_state 1; dispute other_state 2; dispute repaired"));
    CHECK(findings.find("wrong_state 1") == std::string::npos);
    CHECK(findings.find("wrong_state 2") == std::string::npos);
  }
}

TEST_CASE("a state that is added to a plain record is noticed, and frames nobody") {
  SignedMatch match;
  match.finish_at(200);
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(0));
  const auto state_chunk = [](codec::ChunkType type, Frame frame) {
    LooseChunk chunk{type, ByteVector(8 + 64, std::byte{1})};
    codec::store_le(chunk.payload.data(), frame);
    codec::store_le(chunk.payload.data() + 4, std::uint32_t{64});
    return chunk;
  };
  std::string findings = "dispute other_state 0; dispute other_state 1";
  Frame vouched = 0;
  SUBCASE("a first state") {
    chunks.insert(chunks.begin() + 1, state_chunk(codec::ChunkType::initial, 0));
  }
  SUBCASE("a repair") {
    vouched = 60;
    chunks.insert(first_of(chunks, codec::ChunkType::frames) + 1,
                  state_chunk(codec::ChunkType::repair, vouched));
    findings += "; dispute repaired -1";
  }
  const Verdict verdict = judge_chunks(match, chunks);
  CHECK(summary_of(verdict.findings) == findings);
  CHECK(verdict.vouched_frames == vouched);
  CHECK(!verdict.finished);
}

TEST_CASE("without the checkpoint that shows the desync, a record ends before the repair") {
  SignedMatch match(with_repairs(native_signed({0, 1})));
  match.run(100);
  upset_and_repair(match, 0);
  finish_soon(match);
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(0));
  std::erase_if(chunks, [](const LooseChunk& chunk) {
    const std::optional<Checkpoint> checkpoint = checkpoint_in(chunk, 2);
    return checkpoint && checkpoint->signer == 0 && checkpoint->frame > 60 && !checkpoint->repaired;
  });
  const Verdict verdict = judge_chunks(match, chunks);
  CHECK(!verdict.finished);
  CHECK(verdict.vouched_frames == 60);
}

TEST_CASE("a repair shows in the replays of those who joined after it") {
  SignedMatch match(with_repairs(with_joins({0, 1}, false)));
  match.run(100);
  upset_and_repair(match, 1);
  rejoin(match, 1);
  rejoin(match, 0);
  const Frame last = finish_soon(match);
  const Verdict verdict = judge(match, match.file_of(0));
  CHECK(verdict.finished);
  CHECK(replay_of(match, 0).info().first_frame + verdict.vouched_frames == last + 1);
  CHECK(verdict.repairs.empty());
  CHECK(summary_of(verdict.findings) == "dispute repaired -1");
}

TEST_CASE("bytes outside the shared part may differ at a repair, but not be edited") {
  SignedSetup setup = with_repairs(native_signed({0, 1, 2}));
  setup.witness.shared_part = [](Bytes state) { return state.first(8); };
  SignedMatch match(setup);
  for (std::size_t machine = 0; machine < 3; ++machine) {
    match[machine].game.has_own_checksum = true;
  }
  match[1].game.cheats_from = 0;
  match.run(100);
  match[2].game.drifts_at = 120;
  match.run(250);
  finish_soon(match);
  REQUIRE(!std::ranges::equal(replay_of(match, 0).repairs()[0].state,
                              replay_of(match, 1).repairs()[0].state));
  CHECK(judge(match, match.file_of(1)).finished);
  CHECK(judge_without_game(match, match.file_of(1)).finished);
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(1));
  first_of(chunks, codec::ChunkType::repair)->payload.back() ^= std::byte{1};
  CHECK(!judge_chunks(match, chunks).finished);
}

TEST_CASE("a match that starts from a state is signed, and so is that state") {
  for (const Frame first : {0, 1234, 1200}) {
    INFO("from frame " << first);
    SignedSetup setup = native_signed({0, 1, 2});
    setup.config.starting_player = 1;
    setup.config.starting_frame = first;
    setup.witnessed = false;
    SignedMatch match(setup);
    match[1].game.words[0] = 77;
    for (std::size_t index = 0; index < 3; ++index) {
      SignedMatch::Machine& machine = match[index];
      machine.witness = must(evidence::Witness::create(
          match.setup.witness, identity_number(index), match.setup.config, machine.players,
          *machine.session, machine.game, *machine.channel));
    }
    match.finish_at(first + 200);
    check_finished(match, first + 200, "");
    check_nothing_seen(match);

    std::vector<LooseChunk> chunks = chunks_of(match.file_of(0));
    first_of(chunks, first == 0 ? codec::ChunkType::initial : codec::ChunkType::start)
        ->payload.back() ^= std::byte{1};
    const Verdict verdict = judge_chunks(match, chunks);
    CHECK(summary_of(verdict.findings) ==
          "dispute other_state 0; dispute other_state 1; dispute other_state 2");
    CHECK(verdict.vouched_frames == 0);
  }
}

TEST_CASE("a match that allows joins and repairs, and has none, is signed in the first version") {
  SignedMatch match(with_repairs(with_joins({0, 1}, false)));
  match.finish_at(200);
  check_finished(match, 200, "");
  const Replay replay = replay_of(match, 0);
  for (const ReplayNote& note : replay.notes()) {
    CHECK(note.bytes[0] == std::byte{1});
  }
}

#ifdef ROLLBACK_TOOL
TEST_CASE("rollback replay verify shows joins and repairs") {
  SignedMatch match(with_repairs(with_joins({0, 1})));
  match.run(150);
  match.join(1);
  match.run(300);
  upset_and_repair(match, 1);
  finish_soon(match);
  const TemporaryFolder folder;
  const auto verify = [&](std::size_t machine, const std::string& options) {
    write_file(folder / "match.rbk", codec::bytes_text(match.file_of(machine)));
    return run_command(ROLLBACK_TOOL, "replay verify \"" + (folder / "match.rbk").string() +
                                          "\" --key " + match.keys[0].to_string() + " --key " +
                                          match.keys[1].to_string() + options);
  };
  const auto says = [](const CommandResult& result, const std::string& text) {
    return result.output.find(text) != std::string::npos;
  };
  const std::string joined = std::to_string(replay_of(match, 1).info().first_frame);
  const std::string repaired = std::to_string(replay_of(match, 1).repairs()[0].frame);

  const CommandResult text = verify(0, " --accept-given-states");
  CHECK(text.status == 3);
  CHECK(says(text, "All have signed that it ended there."));
  CHECK(says(text, "Player 2 joined at frame " + joined));
  CHECK(says(text, "dispute: The match was repaired at or before frame " + repaired));
  CHECK(says(verify(0, " --accept-given-states --json"),
             R"("gaps": [{"player": 1, "first": 0, "joined": )" + joined + "}]"));
  CHECK(says(verify(1, " --accept-given-states --json"), R"("repairs": [)" + repaired +
                                                             R"(], "first_frame": )" + joined +
                                                             R"(, "begins_from_state": true)"));
  CHECK(verify(1, "").status == 1);
}
#endif

}  // namespace
}  // namespace rollback::test
