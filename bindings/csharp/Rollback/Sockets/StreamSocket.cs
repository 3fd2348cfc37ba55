using Rollback.Interop;

namespace Rollback
{
    public sealed partial class StreamConfig
    {
        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }
    }

    /// <summary>Datagrams over TCP, for networks that block UDP. One lost segment delays every later input.</summary>
    public sealed unsafe class StreamSocket : NonBlockingSocket
    {
        /// <summary>Makes a socket that only connects.</summary>
        public StreamSocket(StreamConfig? config = null) : this(config, null, null)
        {
        }

        private StreamSocket(StreamConfig? config, uint? port, Address? local)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            config ??= new StreamConfig();
            var raw = config.Raw;
            raw.clock = arguments.Handle<rollback_clock>(config.Clock);
            rollback_socket* made;
            int result = local is Address address ? Native.rollback_stream_listen_address(&raw, &address.Raw, &made)
                : port is uint number ? Native.rollback_stream_listen(&raw, number, &made)
                : Native.rollback_stream_create(&raw, &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>Where it listens, if it does.</summary>
        public Address? LocalAddress => GetLocalAddress();

        /// <summary>The totals since creation.</summary>
        public StreamStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_stream_stats.Empty;
                call.Check(Native.rollback_stream_get_stats(call, &raw));
                return new StreamStats(raw);
            }
        }

        /// <summary>Makes a socket that also accepts, on all interfaces. Port 0 picks a free one.</summary>
        public static StreamSocket Listen(int port, StreamConfig? config = null) =>
            new StreamSocket(config, Values.Size(port, nameof(port)), null);

        /// <summary>Makes a socket that also accepts, at one address.</summary>
        public static StreamSocket Listen(Address local, StreamConfig? config = null) =>
            new StreamSocket(config, null, local);

        /// <summary>A phrase for a log.</summary>
        public static string Explain(CloseReason reason)
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_stream_close_reason_to_text((int)reason, text, Values.TextSize));
            return Values.Text(text);
        }

        /// <summary>
        /// Starts to connect, unless that is under way or done. <paramref name="remote"/> stays the peer's address.
        /// </summary>
        public void Connect(Address remote)
        {
            using var call = Enter();
            call.Check(Native.rollback_stream_connect(call, &remote.Raw));
        }

        /// <summary>
        /// Hands what is queued to the operating system, closes the connection, and stops reconnecting.
        /// </summary>
        public void Close(Address remote)
        {
            using var call = Enter();
            call.Check(Native.rollback_stream_close(call, &remote.Raw));
        }

        /// <summary>Takes the address of an accepted connection, once, or null.</summary>
        public Address? NextAccepted()
        {
            using var call = Enter();
            rollback_address raw;
            return call.Check(Native.rollback_stream_next_accepted(call, &raw)) ? new Address(raw) : (Address?)null;
        }

        /// <summary>The state of the connection to <paramref name="remote"/>.</summary>
        public StreamStatus GetStatus(Address remote)
        {
            using var call = Enter();
            var raw = rollback_stream_status.Empty;
            call.Check(Native.rollback_stream_get_status(call, &remote.Raw, &raw));
            return new StreamStatus(raw);
        }
    }
}
