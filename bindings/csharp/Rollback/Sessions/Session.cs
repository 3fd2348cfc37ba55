using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// What every kind of session has, so that one game loop drives any of them. Nothing that a frame needs allocates
    /// on the managed heap. Disposing of a session leaves its match.
    /// </summary>
    public abstract unsafe class Session : NativeObject
    {
        private InputRules? rules;
        private Observers? observers;

        private protected Session(NonBlockingSocket? socket) : base(socket) => Recording = new Recording(this);

        /// <summary>Raised for each confirmed frame once, in order, from inside <see cref="Tick"/>.</summary>
        public event FrameObserver FrameConfirmed
        {
            add
            {
                using var call = Enter();
                if (observers == null)
                {
                    var first = new Observers();
                    call.Check(Native.rollback_session_add_observer(call, Observers.Pointer, first.User));
                    observers = first;
                }
                observers.Handlers += value;
            }
            remove
            {
                if (observers != null)
                    observers.Handlers -= value;
            }
        }

        /// <summary>Makes a replay of this session, once it is started.</summary>
        public Recording Recording { get; }

        /// <summary>A tick goes on calling them to its end, even if a callback disposes of their witness.</summary>
        internal CallbackTarget? WitnessCallbacks { get; set; }

        /// <summary>The next frame to simulate.</summary>
        public int CurrentFrame => Info.current_frame;

        /// <summary>The newest frame simulated with final inputs, or -1.</summary>
        public int ConfirmedFrame => Info.confirmed_frame;

        /// <summary>Why the session has ended, or <see cref="EndReason.None"/>.</summary>
        public EndReason EndReason => (EndReason)Info.end_reason;

        /// <summary>The time from this tick to the next. It varies a little, to keep the machines level.</summary>
        public TimeSpan FramePeriod => Values.Time(Info.frame_period_ns);

        /// <summary>The totals since creation.</summary>
        public SessionStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_session_stats.Empty;
                call.Check(Native.rollback_session_get_stats(call, &raw));
                return new SessionStats(raw);
            }
        }

        /// <summary>For a progress bar. It is null while the session simply plays or waits.</summary>
        public SessionProgress? Progress
        {
            get
            {
                using var call = Enter();
                var raw = rollback_progress.Empty;
                return call.Check(Native.rollback_session_get_progress(call, &raw))
                    ? new SessionProgress(raw) : (SessionProgress?)null;
            }
        }

        internal GameBridge Bridge { get; } = new GameBridge();

        private protected rollback_session_info Info
        {
            get
            {
                using var call = Enter();
                var raw = rollback_session_info.Empty;
                call.Check(Native.rollback_session_get_info(call, &raw));
                return raw;
            }
        }

        /// <summary>Sets a local player's input. It holds until it is set again.</summary>
        /// <typeparam name="T">A type of <see cref="Config.InputSize"/> bytes, without padding.</typeparam>
        public void SetInput<T>(int player, T input) where T : unmanaged
        {
            PlainLayout<T>.Require();
            SetInputBytes(player, new ReadOnlySpan<byte>(&input, sizeof(T)));
        }

        /// <summary>As <see cref="SetInput"/>, for <see cref="Config.InputSize"/> bytes.</summary>
        public void SetInputBytes(int player, ReadOnlySpan<byte> input)
        {
            using var call = Enter();
            fixed (byte* bytes = &Values.First(input))
                call.Check(Native.rollback_session_set_input(call, player, bytes, (uint)input.Length));
        }

        /// <summary>Receives, sends, rolls back if a guess was wrong, and simulates. It never blocks.</summary>
        /// <remarks>
        /// The first exception from any of your callbacks is thrown from here, once the native library has returned.
        /// After one from <see cref="Game.Advance"/> or <see cref="Game.ComputeChecksum"/>, the session cannot tick
        /// again.
        /// </remarks>
        public TickStatus Tick(Game game)
        {
            using var call = Run();
            if (Bridge.Broken != null)
                throw new InvalidOperationException("The game threw in an earlier tick. Dispose of the session.",
                    Bridge.Broken);
            var raw = Bridge.Present(game);
            int status;
            call.Check(Native.rollback_session_tick(call, &raw, &status));
            return (TickStatus)status;
        }

        /// <summary>
        /// Runs the network alone. Call it on loading screens, or between ticks to see inputs sooner.
        /// </summary>
        public void Poll()
        {
            using var call = Run();
            call.Check(Native.rollback_session_poll(call));
        }

        /// <summary>
        /// For a loop that the display paces: gives how many ticks to run now. Call it once a refresh.
        /// </summary>
        /// <param name="fraction">How far the present lies towards the next tick, from 0 to 1.</param>
        public int TicksDue(out double fraction)
        {
            using var call = Enter();
            int ticks;
            double part;
            call.Check(Native.rollback_session_ticks_due(call, &ticks, &part));
            fraction = part;
            return ticks;
        }

        /// <summary>Takes the oldest unread event. The newest 128 are kept.</summary>
        public bool TryTakeEvent(out SessionEvent next)
        {
            using var call = Enter();
            var raw = rollback_event.Empty;
            bool found = call.Check(Native.rollback_session_next_event(call, &raw));
            next = new SessionEvent(raw);
            return found;
        }

        internal Call<rollback_session> Enter() => new Call<rollback_session>(this);

        internal Call<rollback_session> Run() => new Call<rollback_session>(this, runs: true);

        private protected rollback_config* Take(Config config, Arguments arguments) =>
            Values.NotNull(config, nameof(config)).ToNative(arguments, out rules);

        private protected override void Destroy(void* pointer) =>
            Native.rollback_session_destroy((rollback_session*)pointer);

        private sealed class Observers : CallbackTarget
        {
            public static readonly IntPtr Pointer = Callbacks.Pointer<rollback_observer_fn>(OnConfirmed);

            public FrameObserver? Handlers;

            [MonoPInvokeCallback(typeof(rollback_observer_fn))]
            private static void OnConfirmed(void* user, rollback_confirmed_frame* confirmed)
            {
                try
                {
                    Callbacks.Target<Observers>(user).Handlers?.Invoke(new ConfirmedFrame(confirmed));
                }
                catch (Exception exception)
                {
                    Callbacks.Keep(exception);
                }
            }
        }
    }
}
