using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Gives the outgoing datagrams of another socket a bad network. Wrap both ends for a round trip.
    /// </summary>
    public sealed unsafe class ImpairedSocket : NonBlockingSocket
    {
        /// <summary>Wraps <paramref name="inner"/>. The link is perfect until it gets conditions.</summary>
        public ImpairedSocket(NonBlockingSocket inner, SimulatorConfig? config = null, Clock? clock = null)
            : base(Values.NotNull(inner, nameof(inner)))
        {
            using var call = inner.Run();
            using var arguments = new Arguments();
            var raw = (config ?? new SimulatorConfig()).Raw;
            rollback_socket* made;
            int result = Native.rollback_impaired_create(&raw, arguments.Handle<rollback_socket>(inner),
                arguments.Handle<rollback_clock>(clock), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>The totals since creation.</summary>
        public SimulatorStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_network_stats.Empty;
                call.Check(Native.rollback_impaired_get_stats(call, &raw));
                return new SimulatorStats(raw);
            }
        }

        /// <summary>Sets the conditions for datagrams sent from now on.</summary>
        public void SetConditions(LinkConditions conditions)
        {
            using var call = Enter();
            var raw = Values.NotNull(conditions, nameof(conditions)).Raw;
            call.Check(Native.rollback_impaired_set_conditions(call, &raw));
        }

        /// <summary>
        /// Puts other traffic in the uplink queue. It needs a <see cref="LinkConditions.Bandwidth"/>.
        /// </summary>
        public void AddTraffic(TimeSpan time)
        {
            using var call = Enter();
            call.Check(Native.rollback_impaired_add_traffic(call, Values.Nanoseconds(time)));
        }
    }
}
