using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// A session on a socket, through which others can watch; see <see cref="Config.MaxSpectators"/>.
    /// </summary>
    public abstract unsafe class OnlineSession : Session
    {
        private protected OnlineSession(NonBlockingSocket? socket) : base(socket)
        {
        }

        /// <summary>Places that are taken. After the end, poll until this is 0.</summary>
        public int SpectatorCount => Info.spectator_count;

        /// <summary>Gives a place to the machine at <paramref name="address"/>, at any time.</summary>
        public void AddSpectator(Address address)
        {
            using var call = Enter();
            call.Check(Native.rollback_session_add_spectator(call, &address.Raw));
        }

        /// <summary>Says goodbye to a spectator, and frees its place.</summary>
        public void RemoveSpectator(Address address)
        {
            using var call = Enter();
            call.Check(Native.rollback_session_remove_spectator(call, &address.Raw));
        }
    }
}
