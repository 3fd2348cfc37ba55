using System.Collections.Generic;
using System.Linq;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class IceConfig
    {
        /// <summary>Up to 4 standard TURN servers, reached over UDP, for when no direct path works.</summary>
        public IList<(Address Address, string Username, string Password)> TurnServers { get; } =
            new List<(Address, string, string)>();

        /// <summary>
        /// Up to 8 addresses of this machine, with port 0 (default: any but loopback and link-local ones).
        /// </summary>
        public IList<Address> LocalAddresses { get; } = new List<Address>();

        /// <summary>For the two timeouts (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }
    }

    /// <summary>
    /// UDP through NATs, by STUN and TURN. Above it, a peer's address is its id. It does not encrypt. The native
    /// library must be built with <c>ice</c> in <c>ROLLBACK_C_TRANSPORTS</c>.
    /// </summary>
    public sealed unsafe class IceSocket : NonBlockingSocket
    {
        /// <summary>Makes a socket with no peers.</summary>
        public IceSocket(IceConfig config)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            var raw = Values.NotNull(config, nameof(config)).Raw;
            raw.turn_servers =
                arguments.Array<rollback_turn_server>(config.TurnServers.Select(server => new rollback_turn_server
                {
                    address = server.Address.Raw,
                    username = arguments.Text(server.Username, nameof(server.Username)),
                    password = arguments.Text(server.Password, nameof(server.Password)),
                }).ToArray());
            raw.turn_server_count = (uint)config.TurnServers.Count;
            raw.local_addresses = (rollback_address*)arguments.Array<Address>(config.LocalAddresses.ToArray());
            raw.local_address_count = (uint)config.LocalAddresses.Count;
            raw.clock = arguments.Handle<rollback_clock>(config.Clock);
            rollback_socket* made;
            int result = Native.rollback_ice_create(&raw, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>The totals since creation.</summary>
        public IceStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_ice_stats.Empty;
                call.Check(Native.rollback_ice_get_stats(call, &raw));
                return new IceStats(raw);
            }
        }

        /// <summary>A sentence that names the fault, and what to check.</summary>
        public static string Explain(IceFault fault)
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_ice_fault_to_text((int)fault, text, Values.TextSize));
            return Values.Text(text);
        }

        /// <summary>Opens ports for a peer, and starts gathering.</summary>
        public void AddPeer(ulong id)
        {
            using var call = Enter();
            call.Check(Native.rollback_ice_add_peer(call, id));
        }

        /// <summary>Forgets a peer.</summary>
        public void RemovePeer(ulong id)
        {
            using var call = Enter();
            call.Check(Native.rollback_ice_remove_peer(call, id));
        }

        /// <summary>
        /// One line of text to carry to that peer, and to nobody else. It throws until gathering is done.
        /// </summary>
        public string GetLocalDescription(ulong id)
        {
            using var call = Enter();
            byte* text = stackalloc byte[Native.ROLLBACK_ICE_DESCRIPTION_SIZE];
            call.Check(Native.rollback_ice_get_local_description(call, id, text, Native.ROLLBACK_ICE_DESCRIPTION_SIZE));
            return Values.Text(text);
        }

        /// <summary>Takes the description that the peer made for us, once. The text need not be trusted.</summary>
        public void SetRemoteDescription(ulong id, string description)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            call.Check(Native.rollback_ice_set_remote_description(call, id,
                arguments.Text(description, nameof(description))));
        }

        /// <summary>The state of the path to a peer that was added.</summary>
        public IceStatus GetStatus(ulong id)
        {
            using var call = Enter();
            var raw = rollback_ice_status.Empty;
            call.Check(Native.rollback_ice_get_status(call, id, &raw));
            return new IceStatus(raw);
        }
    }
}
