using Rollback.Interop;

namespace Rollback
{
    public sealed partial class RelayConfig
    {
        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }

        /// <summary>"rbticket1-...", from your backend, for a relay that asks for one.</summary>
        public string? Ticket { get; set; }
    }

    /// <summary>
    /// A bare client of the relay, for games with their own matchmaking. The relay can read and alter datagrams, so put
    /// an <see cref="EnvelopeSocket"/> on top. Most games want a <see cref="Room"/> instead.
    /// </summary>
    public sealed unsafe class RelaySocket : NonBlockingSocket
    {
        /// <summary>Starts to enter a room of the relay. Poll until <see cref="HasEntered"/>.</summary>
        public RelaySocket(RelayConfig config, NonBlockingSocket inner) : base(Values.NotNull(inner, nameof(inner)))
        {
            using var call = inner.Run();
            using var arguments = new Arguments();
            var raw = Values.NotNull(config, nameof(config)).Raw;
            raw.ticket = arguments.OptionalText(config.Ticket, nameof(config.Ticket));
            raw.clock = arguments.Handle<rollback_clock>(config.Clock);
            rollback_socket* made;
            int result = Native.rollback_relay_create(&raw, arguments.Handle<rollback_socket>(inner), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>The address that the creator of any room has on a relay socket.</summary>
        public static Address Creator
        {
            get
            {
                using var call = Call.Begin();
                rollback_address raw;
                call.Check(Native.rollback_relay_get_creator(&raw));
                return new Address(raw);
            }
        }

        /// <summary>Our address at the relay, once we are in.</summary>
        public Address? LocalAddress => GetLocalAddress();

        /// <summary>The totals since creation.</summary>
        public RelayStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_relay_stats.Empty;
                call.Check(Native.rollback_relay_get_stats(call, &raw));
                return new RelayStats(raw);
            }
        }

        /// <summary>Whether we are in the room yet.</summary>
        /// <exception cref="RollbackException">We cannot enter, or are out again. That is final.</exception>
        public bool HasEntered() => IsInRoom();
    }
}
