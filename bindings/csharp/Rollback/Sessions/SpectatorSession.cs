using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Watches a match, from its start or from a recent state. It never guesses.</summary>
    public sealed unsafe class SpectatorSession : OnlineSession
    {
        /// <summary>
        /// <paramref name="config"/> has the match's shared settings. <paramref name="hosts"/> are 1 to 4 players or
        /// spectators that have added this machine.
        /// </summary>
        public SpectatorSession(Config config, int playerCount, ReadOnlySpan<Address> hosts, NonBlockingSocket socket,
            SpectatorConfig? options = null)
            : base(Values.NotNull(socket, nameof(socket)))
        {
            using var call = socket.Run();
            using var arguments = new Arguments();
            var raw = (options ?? new SpectatorConfig()).Raw;
            rollback_session* made;
            int result = Native.rollback_spectator_create(Take(config, arguments),
                Values.Size(playerCount, nameof(playerCount)),
                (rollback_address*)arguments.Array(hosts), (uint)hosts.Length,
                    arguments.Handle<rollback_socket>(socket), &raw, &made);
            Adopt(made, arguments, call, result);
        }

        internal SpectatorSession(Config config, Room room, SpectatorConfig? options) : base(room)
        {
            using var call = room.Run();
            using var arguments = new Arguments();
            var raw = (options ?? new SpectatorConfig()).Raw;
            rollback_session* made;
            int result = Native.rollback_room_spectate(arguments.Handle<rollback_socket>(room), Take(config, arguments),
                &raw, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>Frames that have arrived, and have yet to be played.</summary>
        public int BufferedFrames => Info.buffered_frames;

        /// <summary>The state of the link to one of the hosts.</summary>
        public PeerStats GetHostStats(Address host)
        {
            using var call = Enter();
            var raw = rollback_peer_stats.Empty;
            call.Check(Native.rollback_spectator_get_host_stats(call, &host.Raw, &raw));
            return new PeerStats(raw);
        }
    }
}
