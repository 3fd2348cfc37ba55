using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Turns one player's random bytes into an input that the game accepts.</summary>
    public delegate void InputConstraint(Span<byte> input);

    public sealed partial class SyncTestPlan
    {
        /// <summary>Parts of the state, in bytes, that are not checked.</summary>
        public IList<(int Offset, int Size)> Ignored { get; } = new List<(int, int)>();

        /// <summary>The same, as the names of fields, with their members and elements.</summary>
        public IList<string> IgnoredFields { get; } = new List<string>();

        /// <summary>Each game loads this first, unless it is empty.</summary>
        public ReadOnlyMemory<byte> StartState { get; set; }

        /// <summary>Its inputs are played instead of seeded ones.</summary>
        public Replay? Replay { get; set; }

        /// <summary>
        /// Where a failure is saved as a replay, replacing any file there. With null, it is not saved.
        /// </summary>
        public string? FailurePath { get; set; } = "synctest-failure.rbk";

        /// <summary>Without it, any bytes will do as an input.</summary>
        public InputConstraint? ConstrainInput { get; set; }
    }

    /// <summary>Tests a game for determinism in one call.</summary>
    public static unsafe class SyncTest
    {
        private static readonly IntPtr Create = Callbacks.Pointer<rollback_synctest_plan_create_game_fn>(OnCreate);
        private static readonly IntPtr Destroy = Callbacks.Pointer<rollback_synctest_plan_destroy_game_fn>(OnDestroy);
        private static readonly IntPtr Constrain =
            Callbacks.Pointer<rollback_synctest_plan_constrain_input_fn>(OnConstrain);

        /// <summary>Plays fresh games at each check distance, and shrinks a failure to a few inputs.</summary>
        /// <param name="createGame">
        /// Makes a new game each time. One that is <see cref="IDisposable"/> is disposed after its use.
        /// </param>
        /// <param name="config">The game's settings.</param>
        /// <param name="plan">What to play.</param>
        public static SyncTestReport Run(Func<Game> createGame, Config config, SyncTestPlan? plan = null)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            plan ??= new SyncTestPlan();
            var games = new Games(Values.NotNull(createGame, nameof(createGame)), plan.ConstrainInput);
            var raw = plan.Raw;
            raw.ignored = arguments.Ranges(plan.Ignored, nameof(plan.Ignored));
            raw.ignored_count = (uint)plan.Ignored.Count;
            raw.ignored_names = arguments.Texts(plan.IgnoredFields, nameof(plan.IgnoredFields));
            raw.ignored_name_count = (uint)plan.IgnoredFields.Count;
            raw.start_state = arguments.Array(plan.StartState.Span);
            raw.start_state_size = (uint)plan.StartState.Length;
            raw.replay = arguments.Handle<rollback_replay>(plan.Replay);
            raw.failure_path = arguments.OptionalText(plan.FailurePath, nameof(plan.FailurePath));
            raw.user = games.User;
            raw.create_game = Create;
            raw.destroy_game = Destroy;
            raw.constrain_input = plan.ConstrainInput != null ? Constrain : IntPtr.Zero;
            var settings = Values.NotNull(config, nameof(config)).ToNative(arguments, out var rules);
            rollback_report* report = null;
            try
            {
                call.Check(Native.rollback_synctest_run(settings, &raw, &report));
                return new SyncTestReport(report);
            }
            finally
            {
                Native.rollback_report_destroy(report);
                GC.KeepAlive(games);
                GC.KeepAlive(rules);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_synctest_plan_create_game_fn))]
        private static int OnCreate(void* user, void* memory, rollback_game* raw)
        {
            try
            {
                var games = Callbacks.Target<Games>(user);
                var game = games.Create();
                var bridge = new GameBridge();
                *raw = bridge.Present(game);
                games.Alive.Add((IntPtr)bridge.User, (bridge, game));
                return 1;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_synctest_plan_destroy_game_fn))]
        private static void OnDestroy(void* user, void* gameUser)
        {
            try
            {
                Callbacks.Target<Games>(user).Alive.Remove((IntPtr)gameUser, out var ended);
                (ended.Game as IDisposable)?.Dispose();
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_synctest_plan_constrain_input_fn))]
        private static void OnConstrain(void* user, void* input, uint size)
        {
            try
            {
                Callbacks.Target<Games>(user).Constrain!(new Span<byte>(input, (int)size));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        private sealed class Games : CallbackTarget
        {
            public readonly Dictionary<IntPtr, (GameBridge Bridge, Game Game)> Alive =
                new Dictionary<IntPtr, (GameBridge, Game)>();
            public readonly Func<Game> Create;
            public readonly InputConstraint? Constrain;

            public Games(Func<Game> create, InputConstraint? constrain) => (Create, Constrain) = (create, constrain);
        }
    }
}
