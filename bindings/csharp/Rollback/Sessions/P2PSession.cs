using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A match between players, on one machine or several.</summary>
    public sealed unsafe class P2PSession : OnlineSession
    {
        /// <summary>Makes a match. One session reads a socket at a time.</summary>
        public P2PSession(Config config, ReadOnlySpan<Player> players, NonBlockingSocket socket) : this(config, players,
            socket, null)
        {
        }

        /// <summary>Makes a match on this machine alone.</summary>
        public P2PSession(Config config, int playerCount) : base(null)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_session* made;
            int result = Native.rollback_p2p_create_local(Take(config, arguments),
                Values.Size(playerCount, nameof(playerCount)), &made);
            Adopt(made, arguments, call, result);
        }

        internal P2PSession(Config config, Room room) : base(room)
        {
            using var call = room.Run();
            using var arguments = new Arguments();
            rollback_session* made;
            int result = Native.rollback_room_play(arguments.Handle<rollback_socket>(room), Take(config, arguments),
                &made);
            Adopt(made, arguments, call, result);
        }

        private P2PSession(Config config, ReadOnlySpan<Player> players, NonBlockingSocket socket, int? coordinator)
            : base(Values.NotNull(socket, nameof(socket)))
        {
            using var call = socket.Run();
            using var arguments = new Arguments();
            var settings = Take(config, arguments);
            var slots = (rollback_player*)arguments.Array(players);
            var below = arguments.Handle<rollback_socket>(socket);
            rollback_session* made;
            int result = coordinator is int slot
                ? Native.rollback_p2p_join(settings, slots, (uint)players.Length, below, slot, &made)
                : Native.rollback_p2p_create(settings, slots, (uint)players.Length, below, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>
        /// The protocol in use. It is null until it is chosen, at the latest when the first frame is played.
        /// </summary>
        public Protocol? Protocol
        {
            get
            {
                using var call = Enter();
                int protocol;
                return call.Check(Native.rollback_p2p_get_protocol(call, &protocol))
                    ? (Protocol)protocol : (Protocol?)null;
            }
        }

        /// <summary>Whether this machine is with most of the match. Ask it before you trust a result.</summary>
        public Majority Majority
        {
            get
            {
                using var call = Enter();
                int majority;
                call.Check(Native.rollback_p2p_get_majority(call, &majority));
                return (Majority)majority;
            }
        }

        /// <summary>What is left of this machine's <see cref="Config.PauseBudget"/>.</summary>
        public TimeSpan PauseTimeLeft
        {
            get
            {
                using var call = Enter();
                long left;
                call.Check(Native.rollback_p2p_get_pause_time_left(call, &left));
                return Values.Time(left);
            }
        }

        /// <summary>
        /// Enters a match that is under way, in the local slots, which the others have reserved or dropped.
        /// <paramref name="coordinator"/> is a slot of the machine to ask; with -1, any that answers.
        /// </summary>
        public static P2PSession Join(Config config, ReadOnlySpan<Player> players, NonBlockingSocket socket,
            int coordinator = -1) =>
            new P2PSession(config, players, socket, coordinator);

        /// <summary>
        /// Ends the match after frame <paramref name="last"/>, usually a confirmed knock-out. Tick on until it has
        /// ended.
        /// </summary>
        public void Finish(int last)
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_finish(call, last));
        }

        /// <summary>
        /// The first frame after <paramref name="frame"/> whose state the machines compare. Finish on that instead of
        /// on the knock-out, or a desync since the previous checksum goes unnoticed.
        /// </summary>
        public int ChecksumFrameAfter(int frame)
        {
            using var call = Enter();
            int next;
            call.Check(Native.rollback_p2p_get_checksum_frame_after(call, frame, &next));
            return next;
        }

        /// <summary>Says goodbye to every machine at once. The next tick ends the session.</summary>
        public void Leave()
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_leave(call));
        }

        /// <summary>
        /// Pauses the match on every machine, a few frames from now, for up to <see cref="PauseTimeLeft"/>.
        /// </summary>
        public void Pause()
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_pause(call));
        }

        /// <summary>Ends this machine's pause, if it has one. Another machine's pause goes on.</summary>
        public void Resume()
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_resume(call));
        }

        /// <summary>
        /// Stops before <paramref name="frame"/> until every machine is <see cref="Ready"/>, for up to
        /// <see cref="Config.LoadTimeout"/>. Each game calls it with the same frame, which it has not simulated yet.
        /// </summary>
        public void WaitAt(int frame)
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_wait_at(call, frame));
        }

        /// <summary>This machine has loaded what it needs for the frame given to <see cref="WaitAt"/>.</summary>
        public void Ready()
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_ready(call));
        }

        /// <summary>Removes the machine of a remote player. The others play on.</summary>
        public void Kick(int player)
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_kick(call, player));
        }

        /// <summary>Kicks a remote player's machine, and never lets it join again. Call it on every machine.</summary>
        public void Ban(int player)
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_ban(call, player));
        }

        /// <summary>Changes a local player's input delay, 0 to 30, at the next tick.</summary>
        public void SetInputDelay(int player, int frames)
        {
            using var call = Enter();
            call.Check(Native.rollback_p2p_set_input_delay(call, player, frames));
        }

        /// <summary>
        /// The least input delay that keeps rollbacks to about <paramref name="toleratedRollback"/> frames. It is null
        /// until every link has been measured.
        /// </summary>
        public int? RecommendInputDelay(int toleratedRollback = 3)
        {
            using var call = Enter();
            int frames;
            return call.Check(Native.rollback_p2p_get_recommended_input_delay(call, toleratedRollback, &frames))
                ? frames : (int?)null;
        }

        /// <summary>The state of the link to the machine of a remote player.</summary>
        public PeerStats GetPeerStats(int player)
        {
            using var call = Enter();
            var raw = rollback_peer_stats.Empty;
            call.Check(Native.rollback_p2p_get_peer_stats(call, player, &raw));
            return new PeerStats(raw);
        }
    }
}
