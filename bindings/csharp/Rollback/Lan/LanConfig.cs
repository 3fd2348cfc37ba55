using Rollback.Interop;

namespace Rollback
{
    public sealed unsafe partial class LanConfig
    {
        /// <summary>
        /// Your game's name, in up to 64 bytes. Only a browser may leave it null, and then lists every game's rooms.
        /// </summary>
        public string? Game { get; set; }

        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }

        /// <summary>
        /// For tests: a socket to use instead of this machine's networks. Beacons go to 255.255.255.255 on it.
        /// </summary>
        public NonBlockingSocket? Socket { get; set; }

        internal rollback_lan_config* ToNative(Arguments arguments)
        {
            var raw = Raw;
            raw.game = arguments.OptionalText(Game, nameof(Game));
            raw.clock = arguments.Handle<rollback_clock>(Clock);
            raw.socket = arguments.Handle<rollback_socket>(Socket);
            return arguments.Copy(raw);
        }
    }
}
