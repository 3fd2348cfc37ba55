// Any bytes as a checkpoint, then a match of three in which one player signs whatever it likes and
// passes on altered checkpoints, and a verifier for the replay of an honest one. Last, a player
// who tampered with its state hands in its replay, with notes dropped, repeated and reordered,
// and the replay of a match with a join and a repair, with any chunk edited.

#include <vector>

#include "fuzz/support/choices.hpp"
#include "fuzz/support/properties.hpp"
#include "fuzz/targets.hpp"
#include "src/evidence/checkpoint.hpp"
#include "src/evidence/terms.hpp"
#include "tests/evidence/loose_chunks.hpp"
#include "tests/evidence/signed_match.hpp"
#include "tests/support/fixed_randomness.hpp"

namespace rollback::fuzz {
namespace {

using evidence::Checkpoint;

constexpr std::size_t cheater = 2;
constexpr std::size_t signers = 3;
constexpr Frame signing_interval = 4;

test::SignedSetup quick_signed_match() {
  test::SignedSetup setup{.owners = {0, 1, cheater}, .link = {}};
  setup.config.fps = setup.config.checksum_interval = signing_interval;
  setup.witness.recording = {.buffer_size = 1U << 17U, .history_size = 0, .state_memory = 0};
  return setup;
}

void require_no_blame(const evidence::Finding& finding) {
  require(finding.standing() == evidence::Standing::dispute || finding.player == int{cheater},
          "an honest player is never blamed");
}

evidence::Verdict verdict_on(const test::SignedMatch& match, Bytes file) {
  test::TallyGame game;
  evidence::Verdict verdict = must(
      evidence::verify_replay(must(Replay::parse(file)),
                              {.keys = match.keys, .game = &game, .config = match.setup.config}));
  std::ranges::for_each(verdict.findings, require_no_blame);
  return verdict;
}

class CheatScript {
public:
  CheatScript() {
    match_[cheater].witness.reset();
    run(10);
  }

  void act(Choices& choices) {
    if (choices.below(4) == 0 || heard_.empty()) {
      run(3);
      return;
    }
    Checkpoint checkpoint = heard_[choices.below(256) % heard_.size()];
    const bool as_its_own = choices.below(4) != 1;
    if (as_its_own) {
      checkpoint.signer = cheater;
      checkpoint.nonce = {static_cast<std::byte>(choices.among({0, 0, 0, 1}))};
    }
    checkpoint.frame += choices.among({0, 0, 1, 4, 256, 2'000'000'000});
    checkpoint.closing = choices.below(4) == 1;
    Checkpoint::Buffer buffer{};
    const std::size_t size = checkpoint.write(buffer).size();
    const std::size_t offset = choices.below(size);
    buffer[offset] ^= std::byte{choices.among<std::uint8_t>({0, 1, 0x80})};
    std::optional<Checkpoint> edited = Checkpoint::read(Bytes(buffer).first(size), signers);
    if (edited && as_its_own) {
      edited->sign(digests_.of(edited->part), key_);
      edited->write(buffer);
    }
    static_cast<void>(match_[cheater].channel->send(Address::from_id(choices.below(2)), 0,
                                                    Bytes(buffer).first(size)));
  }

  // Returns whether the cheater was caught.
  bool conclude() {
    match_.last = match_[0].session->current_frame() + 2;
    run(20);
    for (std::size_t honest = 0; honest < cheater; ++honest) {
      while (const std::optional<evidence::Finding> finding =
                 match_[honest].witness->next_finding()) {
        require_no_blame(*finding);
      }
    }
    const evidence::Verdict verdict = verdict_on(match_, match_.file_of(0));
    require(verdict.signed_frames[1] > *match_.last, "a cheater cannot keep honest signatures out");
    return !verdict.findings.empty();
  }

private:
  void run(int ticks) {
    without_allocating([&] { match_.run(ticks); });
    while (const std::optional<ChannelMessage> message = match_[cheater].channel->next_message()) {
      const std::optional<Checkpoint> checkpoint = Checkpoint::read(message->bytes, signers);
      require(checkpoint.has_value(), "what an honest witness sends can be read");
      heard_.push_back(*checkpoint);
    }
  }

  test::SignedMatch match_{quick_signed_match()};
  detail::SigningKey key_{test::identity_number(cheater)};
  evidence::Digests digests_ = test::digests_of(match_);
  std::vector<Checkpoint> heard_;
};

// Returns whether any was dropped.
bool edit_notes(std::vector<test::LooseChunk>& chunks, Choices& choices) {
  const auto is_no_checkpoint = [](const test::LooseChunk& chunk) {
    return !test::checkpoint_in(chunk, signers);
  };
  const auto moved = std::ranges::stable_partition(chunks, is_no_checkpoint);
  std::vector<test::LooseChunk> notes(moved.begin(), moved.end());
  chunks.erase(moved.begin(), moved.end());
  bool dropped = false;
  while (!choices.empty() && !notes.empty()) {
    const std::size_t action = choices.below(4);
    const auto note = notes.begin() + static_cast<std::ptrdiff_t>(choices.below(notes.size()));
    if (action == 0) {
      std::rotate(notes.begin(), note, notes.end());
    } else if (action == 1) {
      std::iter_swap(note, notes.begin());
    } else if (action == 2) {
      notes.insert(note, choices.among<std::size_t>({1, 8}), *note);
    } else {
      notes.erase(note);
      dropped = true;
    }
  }
  chunks.insert(chunks.end(), notes.begin(), notes.end());
  return dropped;
}

void hand_in_edited_replay(Choices choices) {
  test::SignedMatch match(quick_signed_match());
  const auto last = static_cast<Frame>(choices.below(8));
  const auto tampered = static_cast<Frame>(choices.below(static_cast<std::size_t>(last) + 1));
  match[cheater].game.cheats_from = tampered;
  match.last = last;
  match.run(40);
  const evidence::Verdict whole = verdict_on(match, match.file_of(cheater));
  require(whole.finished, "a match that was played out is finished");

  std::vector<test::LooseChunk> chunks = test::chunks_of(match.file_of(cheater));
  const bool dropped = edit_notes(chunks, choices);
  const evidence::Verdict edited = verdict_on(match, test::file_from(chunks));
  const bool caught = std::ranges::count(edited.findings, evidence::FindingKind::wrong_state,
                                         &evidence::Finding::kind) > 0;
  const bool vouches_past_it =
      edited.signed_frames[cheater] / signing_interval > tampered / signing_interval;
  require(caught || !(edited.finished || vouches_past_it),
          "no edit of the notes hides a wrong state");
  require(dropped || (edited.finished && edited.signed_frames == whole.signed_frames &&
                      edited.findings.size() == whole.findings.size()),
          "the order of the notes, and repeats, change no verdict");
}

// The cheater parts from the match and is repaired, and then the last player joins.
struct EventfulRecord {
  static test::SignedSetup setup() {
    test::SignedSetup setup{.owners = {0, 1, cheater, 3}, .link = {}, .last_is_awaited = true};
    setup.config.protocol = Protocol::native;
    setup.config.hot_join = HotJoinMode::on;
    setup.config.on_desync = OnDesync::repair;
    setup.config.checksum_interval = 10;
    return setup;
  }

  EventfulRecord() {
    match[cheater].game.drifts_at = 30;
    match.run(150);
    match.join(3);
    match.finish_at(400);
    replays = {test::chunks_of(match.file_of(cheater)), test::chunks_of(match.file_of(3))};
    result = result_of(replays[0]);
    require(result.has_value(), "a match with a join and a repair is finished");
  }

  // Nothing unless the verdict is `finished`.
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> result_of(
      const std::vector<test::LooseChunk>& chunks) const {
    test::TallyGame game;
    const Result<Replay> replay = Replay::parse(test::file_from(chunks));
    const evidence::VerifyConfig config{.keys = match.keys,
                                        .game = &game,
                                        .config = match.setup.config,
                                        .accept_given_states = true};
    const Result<evidence::Verdict> verdict =
        replay ? evidence::verify_replay(*replay, config) : replay.error();
    if (!verdict) {
      return std::nullopt;
    }
    std::ranges::for_each(verdict->findings, require_no_blame);
    require(
        !verdict->finished || std::ranges::count(verdict->findings, evidence::FindingKind::repaired,
                                                 &evidence::Finding::kind) == 1,
        "no edit hides a repair");
    return verdict->finished ? std::optional(game.words) : std::nullopt;
  }

  test::SignedMatch match{setup()};
  std::array<std::vector<test::LooseChunk>, 2> replays;
  std::optional<std::vector<std::uint64_t>> result;
};

void sign_as_cheater(test::LooseChunk& chunk, const test::SignedMatch& match) {
  std::optional<Checkpoint> checkpoint = test::checkpoint_in(chunk, match.keys.size());
  if (checkpoint && checkpoint->signer == cheater) {
    checkpoint->sign(test::digests_of(match).of(checkpoint->part),
                     detail::SigningKey(test::identity_number(cheater)));
    Checkpoint::Buffer buffer{};
    const Bytes bytes = checkpoint->write(buffer);
    std::ranges::copy(bytes, std::span(chunk.payload).last(bytes.size()).begin());
  }
}

void hand_in_edited_parts(Choices choices) {
  static const EventfulRecord record;
  std::vector<test::LooseChunk> chunks = record.replays[choices.below(2)];
  while (!choices.empty()) {
    const std::size_t action = choices.below(4);
    const auto chunk = chunks.begin() + static_cast<std::ptrdiff_t>(choices.below(chunks.size()));
    if (action == 0) {
      chunks.erase(chunk);
    } else if (action == 1) {
      const auto place = static_cast<std::ptrdiff_t>(choices.below(chunks.size()));
      chunks.insert(chunks.begin() + place, *chunk);
    } else {
      const std::size_t offset = choices.number<std::uint16_t>() % chunk->payload.size();
      chunk->payload[offset] ^= std::byte{choices.among<std::uint8_t>({1, 2, 0x40, 0x80})};
      sign_as_cheater(*chunk, record.match);
    }
  }
  const auto result = record.result_of(chunks);
  require(!result || result == record.result, "no edit changes a finished match's result");
}

}  // namespace

bool fuzz_evidence(Bytes input) {
  if (const std::optional<Checkpoint> checkpoint = Checkpoint::read(input, 1)) {
    Checkpoint::Buffer again{};
    require(same_bytes(checkpoint->write(again), input), "a checkpoint encodes to the same bytes");
  }
  if (const std::optional<evidence::Terms> terms = evidence::Terms::read(input)) {
    require(same_bytes(terms->note(), input), "terms encode to the same bytes");
  }
  test::restart_randomness();
  hand_in_edited_parts(Choices(input.first(std::min<std::size_t>(input.size(), 12))));
  test::restart_randomness();
  hand_in_edited_replay(Choices(input.first(std::min<std::size_t>(input.size(), 50))));
  CheatScript script;
  for (Choices choices(input.first(std::min<std::size_t>(input.size(), 100))); !choices.empty();) {
    script.act(choices);
  }
  return script.conclude();
}

}  // namespace rollback::fuzz
