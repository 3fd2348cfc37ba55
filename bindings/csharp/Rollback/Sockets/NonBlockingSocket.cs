using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Takes one datagram, whose bytes live until it returns.</summary>
    public delegate void DatagramHandler(Address source, ReadOnlySpan<byte> datagram);

    /// <summary>Any kind of socket. A session or wrapper keeps the socket below it alive.</summary>
    public abstract unsafe class NonBlockingSocket : NativeObject
    {
        private Receiver? receiver;

        private protected NonBlockingSocket(NativeObject? below = null) : base(below)
        {
        }

        /// <summary>
        /// Runs this socket and all below it, while no session is reading it. Call it every frame on the outermost one.
        /// </summary>
        public void Poll()
        {
            using var call = Run();
            call.Check(Native.rollback_socket_poll(call));
        }

        /// <summary>
        /// Says why the last datagram to <paramref name="to"/> did not leave this machine, or null if it did.
        /// </summary>
        public string? GetSendFailure(Address to)
        {
            using var call = Enter();
            int result = Native.rollback_socket_get_send_status(call, &to.Raw);
            string? failure = result < 0 ? RollbackException.FromLastError(result).Message : null;
            call.Check(Native.ROLLBACK_OK);
            return failure;
        }

        /// <summary>
        /// What the transport itself has measured on the connection to <paramref name="to"/>, through any wrappers.
        /// </summary>
        public TransportStats GetTransportStats(Address to)
        {
            using var call = Enter();
            var raw = rollback_transport_stats.Empty;
            call.Check(Native.rollback_socket_get_transport_stats(call, &to.Raw, &raw));
            return new TransportStats(raw);
        }

        /// <summary>Sends one datagram, or drops it. This and the methods below are what a session calls.</summary>
        public void SendTo(Address to, ReadOnlySpan<byte> datagram)
        {
            using var call = Enter();
            fixed (byte* bytes = &Values.First(datagram))
                call.Check(Native.rollback_socket_send_to(call, &to.Raw, bytes, (uint)datagram.Length));
        }

        /// <summary>
        /// Hands on the waiting datagrams, reading at most <paramref name="maxAttempts"/> times, and runs the timers.
        /// </summary>
        public void Receive(int maxAttempts, DatagramHandler handler)
        {
            using var call = Run();
            receiver ??= new Receiver();
            receiver.Handler = Values.NotNull(handler, nameof(handler));
            call.Check(Native.rollback_socket_receive(call, Values.Size(maxAttempts, nameof(maxAttempts)),
                Receiver.Pointer, receiver.User));
        }

        /// <summary>Ends a batch of sends, for transports that queue.</summary>
        public void Flush()
        {
            using var call = Enter();
            call.Check(Native.rollback_socket_flush(call));
        }

        /// <summary>Reports that bad bytes came from an address. A stream closes; UDP does nothing.</summary>
        public void Reject(Address source)
        {
            using var call = Enter();
            call.Check(Native.rollback_socket_reject(call, &source.Raw));
        }

        /// <summary>The most bytes that one datagram to <paramref name="to"/> should hold.</summary>
        public int GetMaxDatagramSize(Address to)
        {
            using var call = Enter();
            uint size;
            call.Check(Native.rollback_socket_get_max_datagram_size(call, &to.Raw, &size));
            return (int)size;
        }

        /// <summary>Whether <paramref name="address"/> is known to be this socket's own.</summary>
        public bool IsOwnAddress(Address address)
        {
            using var call = Enter();
            int own;
            call.Check(Native.rollback_socket_is_own_address(call, &address.Raw, &own));
            return own != 0;
        }

        /// <summary>
        /// Whether the machine at <paramref name="address"/> may watch without being added, as a room's members may.
        /// </summary>
        public bool MayWatch(Address address)
        {
            using var call = Enter();
            int may;
            call.Check(Native.rollback_socket_may_watch(call, &address.Raw, &may));
            return may != 0;
        }

        internal Call<rollback_socket> Enter() => new Call<rollback_socket>(this);

        internal Call<rollback_socket> Run() => new Call<rollback_socket>(this, runs: true);

        private protected Address? GetLocalAddress()
        {
            using var call = Enter();
            rollback_address raw;
            return call.Check(Native.rollback_socket_get_local_address(call, &raw)) ? new Address(raw) : (Address?)null;
        }

        private protected bool IsInRoom()
        {
            using var call = Enter();
            return call.Check(Native.rollback_socket_get_status(call));
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_socket_destroy((rollback_socket*)pointer);

        private sealed class Receiver : CallbackTarget
        {
            public static readonly IntPtr Pointer = Callbacks.Pointer<rollback_deliver_fn>(OnDeliver);

            public DatagramHandler? Handler;

            [MonoPInvokeCallback(typeof(rollback_deliver_fn))]
            private static void OnDeliver(void* user, rollback_address* from, void* bytes, uint size, int bulk)
            {
                try
                {
                    Callbacks.Target<Receiver>(user).Handler!(new Address(*from), Values.Bytes(bytes, size));
                }
                catch (Exception exception)
                {
                    Callbacks.Keep(exception);
                }
            }
        }
    }
}
