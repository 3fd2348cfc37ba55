using System;
using UnityEngine;

namespace Rollback.Unity
{
    /// <summary>Ticks a session from Update, as often as its own clock asks. It owns the session.</summary>
    [AddComponentMenu("Rollback/Session Runner")]
    public sealed class SessionRunner : MonoBehaviour
    {
        [SerializeField]
        [Tooltip("Keeps playing while the window has no focus. Without it, the other players lose this machine.")]
        private bool runInBackground = true;

        private Game? game;
        private bool ended;

        /// <summary>Raised before each tick. Set the local players' inputs here.</summary>
        public event Action<Session>? BeforeTick;

        /// <summary>Raised after each tick. Settle an <see cref="EffectLedger"/> here.</summary>
        public event Action<Session>? AfterTick;

        /// <summary>Raised for each event of the session.</summary>
        public event Action<SessionEvent>? EventRaised;

        /// <summary>
        /// Raised when the session ends. It stays, for its replay and spectators, until <see cref="Stop"/>.
        /// </summary>
        public event Action<EndReason>? Ended;

        /// <summary>The session that is being run, or null.</summary>
        public Session? Session { get; private set; }

        /// <summary>
        /// How far the present lies towards the next tick, from 0 to 1. Blend positions by it in LateUpdate.
        /// </summary>
        public float Fraction { get; private set; }

        /// <summary>Stops any earlier session, and runs this one from the next Update.</summary>
        public void Run(Session session, Game game)
        {
            if (session == null || game == null)
                throw new ArgumentNullException(session == null ? nameof(session) : nameof(game));
            if (session != Session)
                Stop();
            (Session, this.game, ended) = (session, game, false);
            if (runInBackground)
                Application.runInBackground = true;
        }

        /// <summary>
        /// Leaves the match, and disposes of the session. An exception from a tick or a handler does so too.
        /// </summary>
        public void Stop()
        {
            Session?.Dispose();
            (Session, game) = (null, null);
        }

        private void Update()
        {
            if (!(Session is Session session))
                return;
            try
            {
                int ticks = session.TicksDue(out double fraction);
                Fraction = (float)fraction;
                if (ticks == 0)
                    session.Poll();
                for (; ticks > 0 && session == Session; ticks--)
                    Tick(session);
            }
            catch
            {
                Stop();
                throw;
            }
        }

        // Any handler may stop the session, or start another.
        private void Tick(Session session)
        {
            BeforeTick?.Invoke(session);
            if (session != Session)
                return;
            bool wasEnded = ended;
            ended = session.Tick(game!) == TickStatus.Ended;
            if (session == Session)
                AfterTick?.Invoke(session);
            while (session == Session && session.TryTakeEvent(out var next))
                EventRaised?.Invoke(next);
            if (session == Session && ended && !wasEnded)
                Ended?.Invoke(session.EndReason);
        }

        private void OnDestroy() => Stop();
    }
}
