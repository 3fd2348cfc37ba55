using System;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class RelayServerConfig
    {
        /// <summary>
        /// A random secret of 32 to 256 bytes, shared with whoever issues tickets. Without it, no ticket is needed.
        /// </summary>
        public ReadOnlyMemory<byte> TicketKey { get; set; }

        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }

        /// <summary>The time since 1970, for tickets (default: the system's).</summary>
        public Clock? UnixClock { get; set; }
    }

    /// <summary>What <c>rollback relay</c> runs. It works on any socket, and starts no thread.</summary>
    public sealed unsafe class RelayServer : NativeObject
    {
        /// <summary>Makes a server. Nothing else may read <paramref name="socket"/>.</summary>
        public RelayServer(NonBlockingSocket socket,
            RelayServerConfig? config = null) : base(Values.NotNull(socket, nameof(socket)))
        {
            using var call = socket.Enter();
            using var arguments = new Arguments();
            config ??= new RelayServerConfig();
            var raw = config.Raw;
            raw.ticket_key = arguments.Array(config.TicketKey.Span);
            raw.ticket_key_size = (uint)config.TicketKey.Length;
            raw.clock = arguments.Handle<rollback_clock>(config.Clock);
            raw.unix_clock = arguments.Handle<rollback_clock>(config.UnixClock);
            rollback_relay_server* made;
            int result = Native.rollback_relay_server_create(&raw, arguments.Handle<rollback_socket>(socket), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>What it holds now, and its totals since creation.</summary>
        public RelayServerStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_relay_server_stats.Empty;
                call.Check(Native.rollback_relay_server_get_stats(call, &raw));
                return new RelayServerStats(raw);
            }
        }

        /// <summary>
        /// Makes a ticket that relays with this key accept. Call it in your backend: a game must never hold the key.
        /// </summary>
        /// <param name="ticketKey">The relays' <see cref="RelayServerConfig.TicketKey"/>.</param>
        /// <param name="player">Your own number for the ticket's holder.</param>
        /// <param name="expires">When the ticket ends.</param>
        public static string IssueTicket(ReadOnlySpan<byte> ticketKey, ulong player, DateTimeOffset expires)
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            ulong seconds = (ulong)Math.Max(0, expires.ToUnixTimeSeconds());
            fixed (byte* key = &Values.First(ticketKey))
                call.Check(Native.rollback_relay_server_issue_ticket(key, (uint)ticketKey.Length, player, seconds, text,
                    Values.TextSize));
            return Values.TakeSecret(text);
        }

        /// <summary>Serves the waiting packets. Call it often.</summary>
        public void Poll(int maxAttempts = 1024)
        {
            using var call = new Call<rollback_relay_server>(this, runs: true);
            call.Check(Native.rollback_relay_server_poll(call, Values.Size(maxAttempts, nameof(maxAttempts))));
        }

        /// <summary>Refuses new rooms from now on. Open rooms go on, and still admit members.</summary>
        public void Drain()
        {
            using var call = Enter();
            call.Check(Native.rollback_relay_server_drain(call));
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_relay_server_destroy((rollback_relay_server*)pointer);

        private Call<rollback_relay_server> Enter() => new Call<rollback_relay_server>(this);
    }
}
