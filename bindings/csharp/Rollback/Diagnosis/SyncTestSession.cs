using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class SyncTestConfig
    {
        /// <summary>A second, fresh instance of the game, which plays along without rolling back.</summary>
        public Game? Twin { get; set; }

        /// <summary>
        /// Up to 4,096 parts of the state, in bytes, that are neither compared nor searched for pointers.
        /// </summary>
        public IList<(int Offset, int Size)> Ignored { get; } = new List<(int, int)>();

        /// <summary>The game and its twin load this first, unless it is empty.</summary>
        public ReadOnlyMemory<byte> StartState { get; set; }
    }

    /// <summary>
    /// Finds desyncs without a network: every tick rolls back and compares. It ends as <see cref="EndReason.Desynced"/>
    /// on a difference. Every player is local.
    /// </summary>
    public sealed unsafe class SyncTestSession : Session
    {
        private readonly GameBridge twin = new GameBridge();

        /// <summary>Makes a session that you drive as you would a match.</summary>
        public SyncTestSession(Config config, int playerCount, SyncTestConfig? options = null) : base(null)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            options ??= new SyncTestConfig();
            var raw = options.Raw;
            raw.twin = options.Twin != null ? arguments.Copy(twin.Present(options.Twin)) : null;
            raw.ignored = arguments.Ranges(options.Ignored, nameof(options.Ignored));
            raw.ignored_count = (uint)options.Ignored.Count;
            raw.start_state = arguments.Array(options.StartState.Span);
            raw.start_state_size = (uint)options.StartState.Length;
            rollback_session* made;
            int result = Native.rollback_synctest_create(Take(config, arguments),
                Values.Size(playerCount, nameof(playerCount)), &raw, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>
        /// Marks a player's inputs as <see cref="InputStatus.Disconnected"/> from the next one on, or stops doing so.
        /// </summary>
        public void SetDisconnected(int player, bool disconnected)
        {
            using var call = Enter();
            call.Check(Native.rollback_synctest_set_disconnected(call, player, disconnected ? 1 : 0));
        }

        /// <summary>Says which fields differed and the likely cause, or null if nothing did.</summary>
        public SyncTestReport? GetFailure(Game game)
        {
            using var call = Run();
            var raw = Bridge.Present(game);
            rollback_report* report = null;
            try
            {
                return call.Check(Native.rollback_synctest_get_report(call, &raw, &report))
                    ? new SyncTestReport(report) : null;
            }
            finally
            {
                Native.rollback_report_destroy(report);
            }
        }
    }
}
