using Rollback.Interop;

namespace Rollback
{
    public sealed partial class EnvelopeConfig
    {
        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }
    }

    /// <summary>
    /// Encrypts and authenticates the datagrams of another socket. Above it, a peer's address is its id.
    /// </summary>
    public sealed unsafe class EnvelopeSocket : NonBlockingSocket
    {
        /// <summary>Wraps <paramref name="inner"/>.</summary>
        public EnvelopeSocket(EnvelopeConfig config,
            NonBlockingSocket inner) : base(Values.NotNull(inner, nameof(inner)))
        {
            using var call = inner.Run();
            using var arguments = new Arguments();
            var raw = Values.NotNull(config, nameof(config)).Raw;
            raw.clock = arguments.Handle<rollback_clock>(config.Clock);
            rollback_socket* made;
            int result = Native.rollback_envelope_create(&raw, arguments.Handle<rollback_socket>(inner), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>The totals since creation.</summary>
        public EnvelopeStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_envelope_stats.Empty;
                call.Check(Native.rollback_envelope_get_stats(call, &raw));
                return new EnvelopeStats(raw);
            }
        }

        /// <summary>
        /// Admits a peer; each needs a key of its own. <paramref name="address"/> is on the inner socket. Without it,
        /// we wait for the peer to start the handshake.
        /// </summary>
        public void AddPeer(ulong id, string pairKey, Address? address = null)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            var raw = address.GetValueOrDefault().Raw;
            call.Check(Native.rollback_envelope_add_peer(call, id, arguments.Text(pairKey, nameof(pairKey)),
                address.HasValue ? &raw : null));
        }

        /// <summary>Forgets a peer, and wipes its keys.</summary>
        public void RemovePeer(ulong id)
        {
            using var call = Enter();
            call.Check(Native.rollback_envelope_remove_peer(call, id));
        }

        /// <summary>
        /// A peer's present address on the inner socket. It is null until the peer has proved that it holds the key.
        /// </summary>
        public Address? GetNetworkAddress(ulong id)
        {
            using var call = Enter();
            rollback_address raw;
            return call.Check(Native.rollback_envelope_get_network_address(call, id, &raw))
                ? new Address(raw) : (Address?)null;
        }
    }
}
