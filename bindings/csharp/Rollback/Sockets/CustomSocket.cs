using System;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Derive from it to play over a transport of your own, such as a platform's, or to wrap another socket. It moves
    /// whole datagrams and never blocks. An exception from a method comes out of the tick or poll that called it.
    /// </summary>
    public abstract unsafe partial class CustomSocket : NonBlockingSocket
    {
        private const int SafeDatagramSize = 1200;

        // The native library's sink, during OnReceive.
        private IntPtr deliver;
        private void* sink;
        private Thread? receivingThread;

        private readonly NativeBuffer sendFailure = new NativeBuffer();

        /// <summary>Makes the socket.</summary>
        /// <param name="inner">
        /// For a wrapper: the socket to which every virtual method forwards. Dispose of it after this one's last user.
        /// </param>
        protected CustomSocket(NonBlockingSocket? inner = null)
        {
            Inner = inner;
            using var call = Call.Begin();
            var raw = Functions;
            // The handle is weak, so a socket that was forgotten is not called from the finalizer's thread.
            var user = GCHandle.Alloc(this, GCHandleType.Weak);
            raw.user = (void*)GCHandle.ToIntPtr(user);
            rollback_socket* made;
            int result = Native.rollback_socket_create(&raw, &made);
            if (result < 0)
                user.Free();
            call.Check(result);
            Adopt(made);
        }

        /// <summary>The socket that this one wraps, if any.</summary>
        protected NonBlockingSocket? Inner { get; }

        /// <summary>Sends one datagram, or drops it. Loss, duplication and reordering are all tolerated.</summary>
        protected abstract void OnSend(Address destination, ReadOnlySpan<byte> datagram);

        /// <summary>
        /// Reads at most <paramref name="maxAttempts"/> times, and gives each datagram to <see cref="Deliver"/>.
        /// </summary>
        protected abstract void OnReceive(int maxAttempts);

        /// <summary>Called after each batch of sends, for transports that queue.</summary>
        protected virtual void OnFlush() => Inner?.Flush();

        /// <summary>Reports that bad bytes came from an address.</summary>
        protected virtual void OnReject(Address source) => Inner?.Reject(source);

        /// <summary>Called by <see cref="NonBlockingSocket.Poll"/> on this socket.</summary>
        protected virtual void OnPoll() => Inner?.Poll();

        /// <summary>The most bytes to send at once (default: 1,200).</summary>
        protected virtual int OnGetMaxDatagramSize(Address destination) =>
            Inner?.GetMaxDatagramSize(destination) ?? SafeDatagramSize;

        /// <summary>Whether <paramref name="address"/> is known to be this socket's own.</summary>
        protected virtual bool OnIsOwnAddress(Address address) => Inner?.IsOwnAddress(address) ?? false;

        /// <summary>
        /// Whether that machine may watch without being added. Say so only for an address that is authenticated.
        /// </summary>
        protected virtual bool OnMayWatch(Address address) => Inner?.MayWatch(address) ?? false;

        /// <summary>
        /// Why the last datagram to <paramref name="destination"/> did not leave this machine, or null.
        /// </summary>
        protected virtual string? OnGetSendFailure(Address destination) => Inner?.GetSendFailure(destination);

        /// <summary>What the transport has measured on the connection to <paramref name="destination"/>.</summary>
        protected virtual TransportStats OnGetStats(Address destination) =>
            Inner?.GetTransportStats(destination) ?? default;

        /// <summary>Hands on a datagram that has arrived. Call it only from <see cref="OnReceive"/>.</summary>
        protected void Deliver(Address source, ReadOnlySpan<byte> datagram)
        {
            if (deliver == IntPtr.Zero || receivingThread != Thread.CurrentThread)
                throw new InvalidOperationException("Deliver may be called only from OnReceive, on its thread.");
            var function = (delegate* unmanaged[Cdecl]<void*, rollback_address*, void*, uint, int, void>)deliver;
            fixed (byte* bytes = &Values.First(datagram))
                function(sink, &source.Raw, bytes, (uint)datagram.Length, 0);
        }

        private void ReceiveInto(int maxAttempts, IntPtr function, void* target)
        {
            deliver = function;
            sink = target;
            receivingThread = Thread.CurrentThread;
            try
            {
                OnReceive(maxAttempts);
            }
            finally
            {
                deliver = IntPtr.Zero;
            }
        }

        private byte* KeepSendFailure(Address destination) =>
            OnGetSendFailure(destination) is string reason
                ? sendFailure.Keep(Encoding.UTF8.GetBytes(reason + '\0')) : null;
    }
}
