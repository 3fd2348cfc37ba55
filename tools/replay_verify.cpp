#include <iostream>

#include <rollback/evidence.hpp>

#include "src/basics/numbers.hpp"
#include "src/basics/pasted_text.hpp"
#include "tools/commands.hpp"
#include "tools/json.hpp"

namespace rollback::tool {
namespace {

Json json_of(const evidence::Verdict& verdict, const Replay& replay) {
  const auto finding_json = [](const evidence::Finding& finding) {
    return Json::object({{"kind", to_string(finding.kind)},
                         {"standing", to_string(finding.standing())},
                         {"player", finding.player},
                         {"frame", finding.frame},
                         {"slot", finding.slot},
                         {"text", finding.to_string()}});
  };
  const auto gap_json = [](const evidence::Gap& gap) {
    return Json::object({{"player", gap.player}, {"first", gap.first}, {"joined", gap.joined}});
  };
  // As strings, since many readers of JSON hold only 53 bits.
  return Json::object({{"match_id", std::to_string(verdict.match_id)},
                       {"match_seed", std::to_string(verdict.match_seed)},
                       {"frames", replay.info().frame_count},
                       {"vouched_frames", verdict.vouched_frames},
                       {"finished", verdict.finished},
                       {"signed_frames", verdict.signed_frames},
                       {"findings", json_array(verdict.findings, finding_json)},
                       {"repairs", verdict.repairs},
                       {"first_frame", replay.info().first_frame},
                       {"begins_from_state", replay.info().start_state.has_value()},
                       {"gaps", json_array(verdict.gaps, gap_json)}});
}

void print(const evidence::Verdict& verdict, const Replay& replay) {
  if (!verdict.findings.empty() && verdict.findings[0].kind == evidence::FindingKind::other_match) {
    std::cout << "dispute: " << verdict.findings[0].to_string() << " It has the id "
              << verdict.match_id << " and the seed " << verdict.match_seed
              << ". No signature was checked.\n";
    return;
  }
  std::cout << "Match " << verdict.match_id << ": every player vouches for the first "
            << verdict.vouched_frames << " of " << replay.info().frame_count << " frames.\n"
            << (verdict.finished ? "All have signed that it ended there.\n"
                                 : "It is unfinished: not all have signed an end. Someone left or "
                                   "withheld a signature, or the file was changed.\n");
  for (int player = 1; const Frame frames : verdict.signed_frames) {
    std::cout << "Player " << player++ << " signed " << frames << " of them.\n";
  }
  if (replay.info().start_state) {
    std::cout << "It begins from a state, at frame " << replay.info().first_frame
              << ", and does not show how that state came about.\n";
  }
  for (const evidence::Gap& gap : verdict.gaps) {
    std::cout << "Player " << gap.player + 1 << " joined at frame " << gap.joined
              << ", and did not sign frames " << gap.first << " to " << gap.joined - 1 << ".\n";
  }
  for (const evidence::Finding& finding : verdict.findings) {
    std::cout << to_string(finding.standing()) << ": " << finding.to_string() << '\n';
  }
  for (const Frame repair : verdict.repairs) {
    std::cout << "A repair replaces the state before frame " << repair << ".\n";
  }
  std::cout << "States were not simulated; that takes the game, through evidence::verify_replay.\n";
}

bool read_optional_number(const std::vector<std::string>& texts,
                          std::optional<std::uint64_t>& number) {
  if (texts.empty()) {
    return true;
  }
  number = detail::parse_number<std::uint64_t>(detail::trim(texts[0]));
  return number.has_value();
}

}  // namespace

int replay_verify(const std::filesystem::path& path, const VerifyTexts& texts, Format format) {
  std::vector<PublicKey> keys;
  for (const std::string& text : texts.keys) {
    const Result<PublicKey> key = PublicKey::parse(text);
    if (!key) {
      return fail("--key number " + std::to_string(keys.size() + 1) + ": " +
                  std::string(key.error().message()));
    }
    keys.push_back(*key);
  }
  evidence::VerifyConfig config{.keys = keys, .accept_given_states = texts.accept_given_states};
  if (!read_optional_number(texts.match_id, config.match_id) ||
      !read_optional_number(texts.match_seed, config.match_seed)) {
    return fail("--match-id and --match-seed must be decimal numbers below 2^64");
  }
  const Result<Replay> replay = Replay::open(path);
  const Result<evidence::Verdict> verdict =
      replay ? verify_replay(*replay, config) : replay.error();
  if (!verdict) {
    return fail(verdict.error().message());
  }
  if (format == Format::json) {
    std::cout << one_line(json_of(*verdict, *replay)) << '\n';
  } else {
    print(*verdict, *replay);
    if (!config.match_id) {
      std::cout << "Without --match-id, this may be any match that these players ever signed.\n";
    }
  }
  return verdict->finished && verdict->findings.empty() ? exit_ok : exit_not_vouched;
}

}  // namespace rollback::tool
