// Someone changes a replay after the match.

#include <iterator>

#include "tests/evidence/judging.hpp"
#include "tests/support/command.hpp"

namespace rollback::test {
namespace {

using codec::ChunkType;

std::vector<LooseChunk> played_out(SignedMatch& match) {
  match.finish_at(330);
  return chunks_of(match.file_of(0));
}

LooseChunk& frames_chunk(std::vector<LooseChunk>& chunks, int number) {
  return *std::ranges::find_if(chunks, [&](const LooseChunk& chunk) {
    return chunk.type == ChunkType::frames && number-- == 0;
  });
}

TEST_CASE(
    "an edited replay is vouched for only up to the edit, and proves nothing against anyone") {
  SignedMatch match;
  std::vector<LooseChunk> chunks = played_out(match);
  frames_chunk(chunks, 3).payload.back() ^= std::byte{1};
  const evidence::Verdict verdict = judge(match, file_from(chunks));
  CHECK(verdict.vouched_frames == 180);
  CHECK(!verdict.finished);
  CHECK(summary_of(verdict.findings) == "dispute record_differs 0; dispute record_differs 1");
}

TEST_CASE("no change to any byte of a replay proves guilt, or alters the vouched result") {
  SignedMatch match;
  match.finish_at(70);
  const std::vector<LooseChunk> original = chunks_of(match.file_of(0));
  TallyGame truth;
  REQUIRE(judge(match, match.file_of(0), &truth).finished);
  int judged = 0;
  for (std::size_t chunk = 0; chunk < original.size(); ++chunk) {
    const std::size_t stride = original[chunk].payload.size() > 150 ? 23 : 1;
    for (std::size_t offset = chunk % stride; offset < original[chunk].payload.size();
         offset += stride) {
      std::vector<LooseChunk> chunks = original;
      chunks[chunk].payload[offset] ^= std::byte{1};
      TallyGame game;
      const Result<Replay> replay = Replay::parse(file_from(chunks));
      const Result<evidence::Verdict> verdict =
          replay ? evidence::verify_replay(*replay, {match.keys, 7, 99, &game, match.setup.config})
                 : replay.error();
      if (verdict) {
        ++judged;
        CHECK(summary_of(verdict->findings).find("proved") == std::string::npos);
        CHECK((!verdict->finished || game.words == truth.words));
      }
    }
  }
  CHECK(judged > 100);
}

TEST_CASE("a replay spliced from two matches is vouched for only up to the seam") {
  for (const std::uint64_t other_seed : {98U, 99U}) {
    SignedMatch match;
    SignedSetup setup{.input_seed = 3};
    setup.witness.match_seed = other_seed;
    SignedMatch other(setup);
    std::vector<LooseChunk> chunks = played_out(match);
    std::vector<LooseChunk> others = played_out(other);
    chunks.resize(static_cast<std::size_t>(&frames_chunk(chunks, 2) - chunks.data()));
    chunks.insert(chunks.end(), &frames_chunk(others, 2), others.data() + others.size());
    const evidence::Verdict verdict = judge(match, file_from(chunks));
    CHECK(verdict.vouched_frames == 120);
    CHECK(!verdict.finished);
    CHECK(summary_of(verdict.findings) ==
          (other_seed == 99 ? "dispute record_differs 0; dispute record_differs 1; "
                              "dispute second_run 0; dispute second_run 1"
                            : "dispute invalid_checkpoint 0; dispute invalid_checkpoint 1"));
  }
}

TEST_CASE("a shortened replay is unfinished, and good as far as it is signed") {
  SignedMatch match;
  std::vector<LooseChunk> chunks = played_out(match);
  const ByteVector& whole = match.file_of(0);
  const evidence::Verdict cut = judge(match, Bytes(whole).first(whole.size() / 2));
  CHECK(!cut.finished);
  CHECK(cut.vouched_frames == 120);
  CHECK(cut.findings.empty());

  // Every signature is kept, and the file is closed properly.
  const LooseChunk* first_removed = &frames_chunk(chunks, 4);
  for (LooseChunk& chunk : chunks) {
    if (chunk.type == ChunkType::frames && &chunk >= first_removed) {
      chunk.type = static_cast<ChunkType>('x');
    }
  }
  const evidence::Verdict shortened = judge(match, file_from(chunks));
  CHECK(!shortened.finished);
  CHECK(shortened.vouched_frames == 240);
}

template <class Choose>
ByteVector without_checkpoints(std::vector<LooseChunk> chunks, Choose choose) {
  REQUIRE(std::erase_if(chunks, [&](const LooseChunk& chunk) {
            const std::optional<Checkpoint> checkpoint = checkpoint_in(chunk, 2);
            return checkpoint && choose(*checkpoint);
          }) > 0);
  return file_from(chunks);
}

bool proves_wrong_state(const evidence::Verdict& verdict) {
  return summary_of(verdict.findings).ends_with("proved wrong_state 1");
}

TEST_CASE("removing checkpoints hides no wrong state, even one that was put right again") {
  SignedMatch match;
  match.run(100);
  match[1].game.cheats_from = 110;
  match.run(50);
  match[1].game.cheats_from.reset();
  match[1].game.mends_at = 160;
  const std::vector<LooseChunk> chunks = played_out(match);
  REQUIRE(match[1].game.words[1] == 0);
  for (const Frame through : {120, 300, 1000}) {
    CAPTURE(through);
    const ByteVector file = without_checkpoints(chunks, [&](const Checkpoint& checkpoint) {
      return checkpoint.signer == 1 && !checkpoint.closing && checkpoint.frame <= through;
    });
    CHECK(proves_wrong_state(judge(match, file)));
    CHECK(summary_of(
              must(evidence::verify_replay(must(Replay::parse(file)), {match.keys})).findings) ==
          "dispute state_dispute 0; dispute state_dispute 1");
  }
}

TEST_CASE("a record is unfinished without each player's last state, or the frames to check one") {
  SignedMatch match;
  // The knock-out is noticed late, so both play past it.
  match.run(345);
  std::vector<LooseChunk> chunks = played_out(match);
  REQUIRE(judge(match, file_from(chunks)).finished);
  for (const std::size_t signer : {0U, 1U}) {
    const ByteVector file = without_checkpoints(chunks, [&](const Checkpoint& checkpoint) {
      return checkpoint.signer == signer && !checkpoint.closing && checkpoint.frame > 300;
    });
    CHECK(!judge(match, file).finished);
  }

  SignedMatch longer;
  longer.run(380);
  longer.finish_at(359);
  chunks = chunks_of(longer.file_of(0));
  frames_chunk(chunks, 6).type = static_cast<ChunkType>('x');
  CHECK(judge(longer, file_from(chunks)).finished);
  const evidence::Verdict unchecked =
      judge(longer, without_checkpoints(chunks, [](const Checkpoint& checkpoint) {
              return !checkpoint.closing && checkpoint.frame == 360;
            }));
  CHECK(unchecked.vouched_frames == 360);
  CHECK(!unchecked.finished);
}

TEST_CASE("a game with other rules never confirms a record, whichever checkpoints are left") {
  SignedMatch match;
  const std::vector<LooseChunk> chunks = played_out(match);
  for (const Frame through : {300, 1000}) {
    TallyGame other_rules;
    other_rules.cheats_from = 200;
    const ByteVector file = without_checkpoints(chunks, [&](const Checkpoint& checkpoint) {
      return !checkpoint.closing && checkpoint.frame <= through;
    });
    CHECK(summary_of(judge(match, file, &other_rules).findings) ==
          "proved wrong_state 0; proved wrong_state 1");
  }
}

TEST_CASE("repeating and reordering checkpoints hides nothing") {
  SignedMatch match;
  match[1].game.cheats_from = 320;
  match.run(345);
  match.finish_at(330);
  std::vector<LooseChunk> chunks = chunks_of(match.file_of(1));
  REQUIRE(proves_wrong_state(judge(match, file_from(chunks))));
  for (std::size_t index = chunks.size(); index-- > 0;) {
    const LooseChunk chunk = chunks[index];
    if (checkpoint_in(chunk, 2)) {
      chunks.erase(chunks.begin() + static_cast<std::ptrdiff_t>(index));
      chunks.insert(chunks.end(), 10, chunk);
    }
  }
  const evidence::Verdict verdict = judge(match, file_from(chunks));
  CHECK(verdict.finished);
  CHECK(proves_wrong_state(verdict));
}

TEST_CASE("other keys, another match, other metadata or another game vouch for nothing") {
  SignedSetup setup;
  const ByteVector stage = from_hex("01");
  setup.witness.recording.metadata = stage;
  SignedMatch match(setup);
  std::vector<LooseChunk> chunks = played_out(match);
  const Replay replay = must(Replay::parse(match.file_of(0)));
  const std::string invalid = "dispute invalid_checkpoint 0; dispute invalid_checkpoint 1";
  const auto refused = [&](const evidence::Verdict& verdict, const std::string& findings) {
    return verdict.vouched_frames == 0 && !verdict.finished &&
           summary_of(verdict.findings) == findings;
  };
  const std::array swapped{match.keys[1], match.keys[0]};
  CHECK(refused(must(evidence::verify_replay(replay, {.keys = swapped})), invalid));
  CHECK(refused(must(evidence::verify_replay(replay, {match.keys, 8})), "dispute other_match -1"));
  CHECK(refused(must(evidence::verify_replay(replay, {match.keys, 7, 98})),
                "dispute other_match -1"));
  chunks[0].payload.back() = std::byte{2};
  CHECK(refused(judge(match, file_from(chunks)), invalid));

  TallyGame other_game;
  other_game.words[3] = 1;
  const auto with_game = [&](const std::optional<Config>& config) {
    return evidence::verify_replay(replay,
                                   {.keys = match.keys, .game = &other_game, .config = config});
  };
  CHECK(fails_with(with_game(setup.config), ErrorCode::wrong_game, "began"));
  CHECK(fails_with(with_game(std::nullopt), ErrorCode::invalid_config, "config"));
  CHECK(fails_with(with_game(Config{2, 64}), ErrorCode::wrong_game, "input"));
  CHECK(fails_with(with_game(Config{1, 64, 30}), ErrorCode::wrong_game, "frames a second"));
  setup.config.content_id = "patched";
  CHECK(fails_with(with_game(setup.config), ErrorCode::wrong_game, "patched"));
  CHECK(fails_with(evidence::verify_replay(replay, {}), ErrorCode::invalid_argument, "0 keys"));
  chunks.erase(chunks.begin() + 1);
  CHECK(fails_with(evidence::verify_replay(must(Replay::parse(file_from(chunks))), {match.keys}),
                   ErrorCode::not_signed, "Witness"));
}

TEST_CASE("a verifier whose save or load fails gets an error, and blames no player") {
  struct Failing final : Game {
    std::size_t save(std::span<std::byte> buffer) override {
      failure = saves_left-- == 0 ? "no room" : "";
      return tally.save(buffer);
    }
    void load(Bytes /*state*/) override { failure = "no disk"; }
    void advance(const Step& step) override { tally.advance(step); }
    std::string_view take_save_or_load_failure() override { return failure; }

    TallyGame tally;
    int saves_left = 0;
    std::string_view failure;
  };
  SignedMatch match;
  match.run(120);
  // One player stops signing, so the verifier ends by loading the state that both vouched for.
  match[1].witness.reset();
  match.finish_at(240);
  const Replay replay = must(Replay::parse(match.file_of(0)));
  for (const int saves : {0, 1, 1000}) {
    CAPTURE(saves);
    Failing game;
    game.saves_left = saves;
    CHECK(fails_with(evidence::verify_replay(
                         replay, {.keys = match.keys, .game = &game, .config = match.setup.config}),
                     ErrorCode::game_failed, saves < 1000 ? "no room" : "no disk"));
  }
}

TEST_CASE("an earlier match with the same seed and players never passes for today's id") {
  SignedMatch earlier({.input_seed = 3});
  SignedMatch today({.witness = {.match_id = 8, .match_seed = earlier.setup.witness.match_seed}});
  const std::vector<LooseChunk> old = played_out(earlier);
  const std::vector<LooseChunk> fresh = played_out(today);
  CHECK(judge(today, file_from(fresh)).finished);
  const evidence::Verdict as_it_was = judge(today, file_from(old));
  CHECK(summary_of(as_it_was.findings) == "dispute other_match -1");
  CHECK(!as_it_was.finished);

  // With today's terms note, and then with today's checkpoints as well.
  std::vector<LooseChunk> relabelled = old;
  relabelled[1] = fresh[1];
  for (int round = 0; round < 2; ++round) {
    const evidence::Verdict verdict = judge(today, file_from(relabelled));
    CHECK(verdict.match_id == 8);
    CHECK(verdict.vouched_frames == 0);
    CHECK(!verdict.finished);
    std::ranges::copy_if(fresh, std::back_inserter(relabelled), [](const LooseChunk& chunk) {
      return checkpoint_in(chunk, 2).has_value();
    });
  }
}

TEST_CASE("notes are kept in order, also after the end, and never crowd out frames") {
  SignedMatch match({.witnessed = false});
  P2PSession& session = *match[0].session;
  CHECK(fails_with(session.add_note(1, {}), ErrorCode::invalid_state, "start_recording"));
  must(session.start_recording({.buffer_size = 8192}));
  CHECK(fails_with(session.add_note(1, ByteVector(1025)), ErrorCode::invalid_argument, "1024"));
  std::uint32_t added = 0;
  while (session.add_note(added, ByteVector(100))) {
    ++added;
  }
  match.last = 50;
  match.run(100);
  match.file_of(0);
  must(session.add_note(added, from_hex("ab")));
  const Replay replay = must(Replay::parse(match.file_of(0)));
  CHECK(replay.info().condition == ReplayCondition::complete);
  CHECK(added > 10);
  REQUIRE(replay.notes().size() == added + 1);
  CHECK(replay.notes()[3].kind == 3);
  CHECK(to_hex(replay.notes().back().bytes) == "ab");
}

#ifdef ROLLBACK_TOOL
TEST_CASE("rollback replay verify says how far a match is vouched for") {
  SignedMatch match;
  std::vector<LooseChunk> chunks = played_out(match);
  const TemporaryFolder folder;
  const auto verify = [&](const std::string& options) {
    write_file(folder / "match.rbk", codec::bytes_text(file_from(chunks)));
    return run_command(ROLLBACK_TOOL,
                       "replay verify \"" + (folder / "match.rbk").string() + "\" " + options);
  };
  const std::string keys =
      "--key " + match.keys[0].to_string() + " --key " + match.keys[1].to_string();
  const CommandResult whole = verify(keys + " --match-id 7");
  CHECK(whole.status == 0);
  CHECK(whole.output.starts_with("Match 7: every player vouches for the first 331 of"));
  const CommandResult other = verify(keys + " --match-id 8");
  CHECK(other.status == 3);
  CHECK(other.output.find("another match. It has the id 7 and the seed 99") != std::string::npos);
  CHECK(other.output.find("withheld") == std::string::npos);
  CHECK(whole.output.find("any match") == std::string::npos);
  const CommandResult by_seed = verify(keys + " --match-seed 99");
  CHECK(by_seed.status == 0);
  CHECK(by_seed.output.find("Without --match-id, this may be any match") != std::string::npos);
  CHECK(verify(keys + " --match-seed 98").status == 3);
  CHECK(verify(keys + " --match-id -7").status == 1);
  CHECK(verify("--key nonsense").errors.find("--key number 1") != std::string::npos);
  CHECK(verify("").status == 2);

  frames_chunk(chunks, 3).payload.back() ^= std::byte{1};
  const CommandResult edited = verify(keys + " --json");
  CHECK(edited.status == 3);
  CHECK(edited.output.find("\"vouched_frames\": 180") != std::string::npos);
  CHECK(edited.output.find("\"kind\": \"record_differs\"") != std::string::npos);
}
#endif

}  // namespace
}  // namespace rollback::test
