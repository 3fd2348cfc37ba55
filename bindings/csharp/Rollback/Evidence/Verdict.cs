using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class VerifyConfig
    {
        /// <summary>Public keys, by slot.</summary>
        public IList<string> Keys { get; } = new List<string>();

        /// <summary>The id that you issued. Without it, any match that these players ever signed can pass.</summary>
        public ulong? MatchId { get; set; }

        /// <summary>The seed, if you chose it.</summary>
        public ulong? MatchSeed { get; set; }

        /// <summary>
        /// To resimulate: the game as the match began. It is left in the state after the vouched frames.
        /// </summary>
        public Game? Game { get; set; }

        /// <summary>Required with <see cref="Game"/>: its settings.</summary>
        public Config? Config { get; set; }

        /// <summary>With <see cref="Game"/>: as the witnesses had it.</summary>
        public SharedPart? SharedPart { get; set; }
    }

    /// <summary>What a signed replay shows.</summary>
    public sealed unsafe class Verdict
    {
        private readonly rollback_verdict_info info;

        private Verdict(rollback_verdict* verdict)
        {
            using var call = Call.Begin();
            var raw = rollback_verdict_info.Empty;
            call.Check(Native.rollback_verdict_get_info(verdict, &raw));
            info = raw;
            SignedFrames = new ReadOnlySpan<int>(raw.signed_frames, (int)raw.player_count).ToArray();
            Repairs = new ReadOnlySpan<int>(raw.repairs, (int)raw.repair_count).ToArray();
            var findings = new List<Finding>();
            var finding = rollback_finding.Empty;
            while (call.Check(Native.rollback_verdict_get_finding(verdict, (uint)findings.Count, &finding)))
                findings.Add(new Finding(finding));
            Findings = findings;
            var gaps = new List<Gap>();
            var gap = rollback_gap.Empty;
            while (call.Check(Native.rollback_verdict_get_gap(verdict, (uint)gaps.Count, &gap)))
                gaps.Add(new Gap(gap));
            Gaps = gaps;
        }

        /// <summary>As the replay has it. Only signatures make it true.</summary>
        public ulong MatchId => info.match_id;

        /// <summary>As the replay has it. Only signatures make it true.</summary>
        public ulong MatchSeed => info.match_seed;

        /// <summary>
        /// Every player has signed the replay's inputs for this many frames, except for <see cref="Gaps"/>.
        /// </summary>
        public int VouchedFrames => info.vouched_frames;

        /// <summary>Every player has also signed that the match ended there.</summary>
        public bool Finished => info.finished != 0;

        /// <summary>By slot: how many of the frames that player signed.</summary>
        public IReadOnlyList<int> SignedFrames { get; }

        /// <summary>Each kind comes at most once for each player.</summary>
        public IReadOnlyList<Finding> Findings { get; }

        /// <summary>The frames at which the replay has a repair.</summary>
        public IReadOnlyList<int> Repairs { get; }

        /// <summary>There is none without <see cref="VerifyConfig.AcceptGivenStates"/>.</summary>
        public IReadOnlyList<Gap> Gaps { get; }

        /// <summary>Checks a replay's signatures against the verifier's keys.</summary>
        /// <exception cref="RollbackException">
        /// There is nothing to judge: the replay is not signed, or the keys or game do not fit.
        /// </exception>
        public static Verdict Of(Replay replay, VerifyConfig config)
        {
            using var call = Values.NotNull(replay, nameof(replay)).Enter();
            using var arguments = new Arguments();
            var raw = Values.NotNull(config, nameof(config)).Raw;
            var game = new GameBridge();
            var sharedPart = new SharedPartBridge(config.SharedPart);
            InputRules? rules = null;
            raw.keys = arguments.Texts(config.Keys, nameof(config.Keys));
            raw.key_count = (uint)config.Keys.Count;
            (raw.has_match_id, raw.match_id) = (config.MatchId.HasValue ? 1 : 0, config.MatchId ?? 0);
            (raw.has_match_seed, raw.match_seed) = (config.MatchSeed.HasValue ? 1 : 0, config.MatchSeed ?? 0);
            raw.game = config.Game != null ? arguments.Copy(game.Present(config.Game)) : null;
            raw.config = config.Config != null ? config.Config.ToNative(arguments, out rules) : null;
            raw.shared_part = sharedPart.Function;
            raw.user = sharedPart.User;
            rollback_verdict* verdict = null;
            try
            {
                call.Check(Native.rollback_replay_verify(call, &raw, &verdict));
                return new Verdict(verdict);
            }
            finally
            {
                Native.rollback_verdict_destroy(verdict);
                GC.KeepAlive(game);
                GC.KeepAlive(sharedPart);
                GC.KeepAlive(rules);
            }
        }
    }
}
