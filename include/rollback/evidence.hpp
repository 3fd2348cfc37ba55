#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <rollback/channel_socket.hpp>
#include <rollback/keys.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/replay.hpp>
#include <rollback/result.hpp>

/// Signed match records; in the library rollback::evidence.
namespace rollback::evidence {

/// What a finding is worth.
enum class Standing {
  proved,   ///< The player's own signatures show it to anyone who has the replay.
  local,    ///< This machine saw it, but cannot show it to others.
  dispute,  ///< Something does not add up. It is not known whose fault that is, if anyone's.
};

/// What was found about `player`.
enum class FindingKind {
  conflicting_statements,  ///< Proved: it signed two checkpoints that cannot both be true.
  wrong_state,         ///< Proved: the state that it signed does not follow from the inputs that it
                       ///< signed. The game's own nondeterminism causes that too.
  other_inputs,        ///< Local: it signed other inputs than it sent us, or than we sent it.
  stopped_signing,     ///< Local: it has not signed for ten checkpoints, over a working link.
  input_dispute,       ///< It and another signer differ on the inputs of `slot`.
  state_dispute,       ///< It and another signer have the same inputs, and different states.
  invalid_checkpoint,  ///< One from it, or in its name, is not signed for this match and its terms.
  second_run,          ///< It has signed for two runs of this match, as if it were played twice.
  record_differs,      ///< The replay has other inputs for `slot` than it signed.
  other_match,         ///< The replay is not of the match that the verifier asked about.
  other_state,  ///< It went on from another state than the replay, at a start, a join or a repair.
  repaired,     ///< The match was repaired, so its result does not follow from the inputs alone.
};

/// Something for the game, or a server, to judge. Nobody is ejected for it.
struct Finding {
  FindingKind kind = FindingKind::input_dispute;  ///< What was found.
  int player = -1;                                ///< The lowest slot of the signer, or -1.
  Frame frame = no_frame;  ///< Of the checkpoint that shows it. The cause lies before that frame.
  int slot = -1;           ///< The lowest slot whose inputs differ, or -1.

  /// What it is worth.
  [[nodiscard]] Standing standing() const noexcept;

  /// A sentence that says no more than is known. It counts players from 1.
  [[nodiscard]] std::string to_string() const;
};

/// The same as Finding::to_string.
[[nodiscard]] inline std::string to_string(const Finding& value) {
  return value.to_string();
}

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(FindingKind value) noexcept;

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Standing value) noexcept;

/// For a game whose saved states hold bytes that may differ between machines, as when it overrides
/// Game::checksum: gives the bytes that must not. They need only live until the next call.
using SharedPart = std::function<Bytes(Bytes state)>;

/// What a Witness signs, besides the match itself. All machines must give the same values.
struct WitnessConfig {
  /// A random number that your server drew for this one match and gave to this machine itself.
  /// Never take it from another player or a room. 0 for a match that no server will count.
  std::uint64_t match_id = 0;

  std::uint64_t match_seed = 0;  ///< The game's seed. Whoever chose it may have used it before.
  std::span<const PublicKey> keys{};  ///< By slot. Slots on one machine have the same key.
  int channel = 0;                    ///< One of the ChannelSocket's, for checkpoints alone.
  RecordingConfig recording{};        ///< The metadata is signed. The buffer needs 64 KiB.
  SharedPart shared_part{};           ///< Required if the game has its own Game::checksum.
};

/// Signs one match on one machine, checks what the others sign, and puts it all in the replay. No
/// input ever waits for it. It is movable, and allocates nothing after creation.
class Witness {
public:
  /// Call it before the first tick, with `game` as the match begins, and the `config` and `players`
  /// of `session`. It starts the session's recording. `session` and `channel` must outlive it, and
  /// not be moved. From then on only the session may change `game`. A session from
  /// P2PSession::join then enters on a checkpoint's frame. In protocol v2 it signs nothing.
  static Result<Witness> create(const WitnessConfig& witness, const Identity& identity,
                                const Config& config, std::span<const Player> players,
                                P2PSession& session, Game& game, ChannelSocket& channel);

  /// @cond
  Witness(Witness&&) noexcept;
  Witness& operator=(Witness&&) noexcept;
  ~Witness();
  /// @endcond

  /// Call it first with every message of the ChannelSocket. False: the message is the game's.
  [[nodiscard]] bool take(const ChannelMessage& message) noexcept;

  /// Signs, sends and records what is due. Call it after every tick, and while awaits_others().
  void update() noexcept;

  /// Call it once, right after the session has ended, before `game` changes. If it ended as
  /// EndReason::finished, `last` must be the frame that every machine gave to P2PSession::finish.
  Result<void> sign_end(Game& game, std::optional<Frame> last);

  /// Whether the match was played out, and a signature on that has yet to arrive, here or there.
  /// Poll the channel for a few seconds before closing the replay; a poor loser may never send it.
  [[nodiscard]] bool awaits_others() const noexcept;

  /// Takes the oldest unread finding. Each kind is raised at most once for each player.
  std::optional<Finding> next_finding() noexcept;

private:
  class Impl;
  explicit Witness(std::unique_ptr<Impl> impl) noexcept;
  std::unique_ptr<Impl> impl_;
};

/// What the verifier knows for itself. Nothing here should come from the replay or its sender.
struct VerifyConfig {
  std::span<const PublicKey> keys{};  ///< By slot.

  /// The id that you issued. Without it, any match that these players ever signed can pass.
  std::optional<std::uint64_t> match_id{};

  /// The seed, if you chose it. That of a room does not tell matches apart, since a dishonest
  /// host may repeat one.
  std::optional<std::uint64_t> match_seed{};

  /// To resimulate: the game as the match began, made from ReplayInfo::metadata. It is left in the
  /// state after Verdict::vouched_frames, from which the result can be read.
  Game* game = nullptr;

  /// Required with `game`: its Config. A replay that fails Replay::check_game, or has another frame
  /// rate, is refused, since another build would find honest players' states wrong.
  std::optional<Config> config{};

  SharedPart shared_part{};  ///< With `game`: as in WitnessConfig.

  /// Accepts the states that players took from other machines, at the start or when they joined.
  /// The record does not show that such a state is fair. Without this, a replay that begins from a
  /// state is refused, and what a player signed after joining adds nothing to the signed frames.
  bool accept_given_states = false;
};

/// Frames that a player did not sign, before it joined. Only the other players vouch for them.
struct Gap {
  int player = -1;          ///< The lowest slot of the signer.
  Frame first = no_frame;   ///< The first such frame.
  Frame joined = no_frame;  ///< The frame after the last.
};

/// What a replay shows.
struct Verdict {
  std::uint64_t match_id = 0;    ///< As the replay has it. Only signatures make it true.
  std::uint64_t match_seed = 0;  ///< Likewise.

  /// Every player has signed the replay's inputs for this many frames, from its first frame on,
  /// except for `gaps`.
  Frame vouched_frames = 0;

  /// Every player has also signed that the match ended there, and a last state, which is checked if
  /// the replay reaches it. Otherwise someone left or withheld a signature, or the file was
  /// shortened: those look the same.
  bool finished = false;

  std::vector<Frame> signed_frames{};  ///< By slot: how many of the frames that player signed.
  std::vector<Finding> findings{};     ///< Each kind at most once for each player.

  /// The frames at which the replay has a repair. Those after the vouched frames may be anyone's
  /// addition. With any repair, `findings` has FindingKind::repaired.
  std::vector<Frame> repairs{};

  std::vector<Gap> gaps{};  ///< Empty without VerifyConfig::accept_given_states.
};

/// Checks a replay's signatures against the verifier's keys. It fails only if there is nothing to
/// judge: the replay is not signed, the keys or the game do not fit it, or it is over the limits.
Result<Verdict> verify_replay(const Replay& replay, const VerifyConfig& config);

}  // namespace rollback::evidence
