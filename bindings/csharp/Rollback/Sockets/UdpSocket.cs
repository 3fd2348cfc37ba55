using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A UDP port.</summary>
    public sealed unsafe class UdpSocket : NonBlockingSocket
    {
        /// <summary>Binds a port on all interfaces, for IPv4 and IPv6. Port 0 picks a free one.</summary>
        public UdpSocket(int port = 0)
        {
            using var call = Call.Begin();
            rollback_socket* made;
            call.Check(Native.rollback_udp_bind(Values.Size(port, nameof(port)), &made));
            Adopt(made);
        }

        /// <summary>Binds one address, and reaches peers of its IP family only.</summary>
        public UdpSocket(Address local)
        {
            using var call = Call.Begin();
            rollback_socket* made;
            call.Check(Native.rollback_udp_bind_address(&local.Raw, &made));
            Adopt(made);
        }

        /// <summary>
        /// Binds one address for a server with up to <paramref name="maxPeers"/> peers, with large buffers.
        /// </summary>
        public UdpSocket(Address local, int maxPeers)
        {
            using var call = Call.Begin();
            rollback_socket* made;
            call.Check(Native.rollback_udp_bind_server(&local.Raw, Values.Size(maxPeers, nameof(maxPeers)), &made));
            Adopt(made);
        }

        /// <summary>What was bound, with the port that was picked.</summary>
        public Address LocalAddress => GetLocalAddress().GetValueOrDefault();

        /// <summary>
        /// The system's descriptor, for a server that waits in a loop of its own. Do not read or close it.
        /// </summary>
        public long NativeHandle
        {
            get
            {
                using var call = Enter();
                long descriptor;
                call.Check(Native.rollback_udp_get_native_handle(call, &descriptor));
                return descriptor;
            }
        }

        /// <summary>The totals since it was bound.</summary>
        public UdpStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_udp_stats.Empty;
                call.Check(Native.rollback_udp_get_stats(call, &raw));
                return new UdpStats(raw);
            }
        }

        /// <summary>For a server's loop: blocks until there is something to read, for a minute at most.</summary>
        public void Wait(TimeSpan timeout)
        {
            using var call = Run();
            call.Check(Native.rollback_udp_wait(call, Values.Nanoseconds(timeout)));
        }
    }
}
