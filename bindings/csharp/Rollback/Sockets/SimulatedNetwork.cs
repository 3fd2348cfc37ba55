using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>An in-memory network with a virtual clock, for tests.</summary>
    public sealed unsafe class SimulatedNetwork : NativeObject
    {
        /// <summary>Makes a network with no sockets and perfect links, at time 0.</summary>
        public SimulatedNetwork(SimulatorConfig? config = null)
        {
            using var call = Call.Begin();
            var raw = (config ?? new SimulatorConfig()).Raw;
            rollback_network* made;
            call.Check(Native.rollback_network_create(&raw, &made));
            Adopt(made);
        }

        /// <summary>The totals over all sockets.</summary>
        public SimulatorStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_network_stats.Empty;
                call.Check(Native.rollback_network_get_stats(call, &raw));
                return new SimulatorStats(raw);
            }
        }

        /// <summary>Adds one of up to 256 sockets. The address stays taken for the life of the network.</summary>
        public NonBlockingSocket CreateSocket(Address address) => new SimulatedSocket(this, address);

        /// <summary>Makes a clock that shows the virtual time, for <see cref="Config.Clock"/>.</summary>
        public Clock CreateClock() => new Clock(this);

        /// <summary>Moves the virtual clock forward.</summary>
        public void Advance(TimeSpan time)
        {
            using var call = Enter();
            call.Check(Native.rollback_network_advance(call, Values.Nanoseconds(time)));
        }

        /// <summary>Sets the conditions of every link.</summary>
        public void SetConditions(LinkConditions conditions) => SetConditions(null, null, conditions);

        /// <summary>Sets the conditions from one socket to another.</summary>
        public void SetConditions(Address from, Address to, LinkConditions conditions) =>
            SetConditions(&from.Raw, &to.Raw, conditions);

        /// <summary>
        /// Puts other traffic, which takes <paramref name="time"/> to send, in the uplink queue of a socket. It delays
        /// only links that have a <see cref="LinkConditions.Bandwidth"/>.
        /// </summary>
        public void AddTraffic(Address from, TimeSpan time)
        {
            using var call = Enter();
            call.Check(Native.rollback_network_add_traffic(call, &from.Raw, Values.Nanoseconds(time)));
        }

        internal Call<rollback_network> Enter() => new Call<rollback_network>(this);

        private protected override void Destroy(void* pointer) =>
            Native.rollback_network_destroy((rollback_network*)pointer);

        private void SetConditions(rollback_address* from, rollback_address* to, LinkConditions conditions)
        {
            using var call = Enter();
            var raw = Values.NotNull(conditions, nameof(conditions)).Raw;
            call.Check(Native.rollback_network_set_conditions(call, from, to, &raw));
        }

        private sealed class SimulatedSocket : NonBlockingSocket
        {
            public SimulatedSocket(SimulatedNetwork network, Address address) : base(network)
            {
                using var call = network.Enter();
                using var arguments = new Arguments();
                rollback_socket* made;
                int result = Native.rollback_network_create_socket(arguments.Handle<rollback_network>(network),
                    &address.Raw, &made);
                Adopt(made, arguments, call, result);
            }
        }
    }
}
