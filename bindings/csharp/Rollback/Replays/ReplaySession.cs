using Rollback.Interop;

namespace Rollback
{
    /// <summary>Plays a replay. At the first tick, the game must be as it was when the match began.</summary>
    public sealed unsafe class ReplaySession : Session
    {
        /// <summary>
        /// <paramref name="config"/> is the game's own. A replay of another game, or one without
        /// <paramref name="playerCount"/> players, is refused with <see cref="ErrorCode.WrongGame"/>.
        /// </summary>
        public ReplaySession(Config config, int playerCount, Replay replay, PlaybackConfig? options = null) : base(null)
        {
            using var call = Values.NotNull(replay, nameof(replay)).Enter();
            using var arguments = new Arguments();
            var raw = (options ?? new PlaybackConfig()).Raw;
            rollback_session* made;
            int result = Native.rollback_playback_create(Take(config, arguments),
                Values.Size(playerCount, nameof(playerCount)), call, &raw, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>While it is set, ticks wait unless they seek or step.</summary>
        public bool Paused
        {
            get => Info.paused != 0;
            set
            {
                using var call = Enter();
                call.Check(Native.rollback_playback_set_paused(call, value ? 1 : 0));
            }
        }

        /// <summary>Frames a tick, from 1/64 to 64.</summary>
        public double Speed
        {
            get => Info.speed;
            set
            {
                using var call = Enter();
                call.Check(Native.rollback_playback_set_speed(call, value));
            }
        }

        /// <summary>
        /// Makes the next tick move to the state before <paramref name="frame"/>. A seek back revives an ended session.
        /// </summary>
        public void Seek(int frame)
        {
            using var call = Enter();
            call.Check(Native.rollback_playback_seek(call, frame));
        }

        /// <summary>Pauses, and moves by <paramref name="frames"/>, either way, as a seek does.</summary>
        public void Step(int frames)
        {
            using var call = Enter();
            call.Check(Native.rollback_playback_step(call, frames));
        }
    }
}
