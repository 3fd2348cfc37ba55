using System;

namespace Rollback.Tests
{
    /// <summary>A wrapper as a game would write it. Only another of its kind can read what it sends.</summary>
    internal class MaskingSocket : CustomSocket
    {
        private readonly DatagramHandler unmask;

        public MaskingSocket(NonBlockingSocket inner) : base(inner) =>
            unmask = (source, datagram) => Deliver(source, Mask(datagram, stackalloc byte[datagram.Length]));

        public Action? BeforeSend { get; set; }

        internal void DeliverAtTheWrongTime() => Deliver(default, default);

        protected override void OnSend(Address destination, ReadOnlySpan<byte> datagram)
        {
            BeforeSend?.Invoke();
            Inner!.SendTo(destination, Mask(datagram, stackalloc byte[datagram.Length]));
        }

        protected override void OnReceive(int maxAttempts) => Inner!.Receive(maxAttempts, unmask);

        private static Span<byte> Mask(ReadOnlySpan<byte> from, Span<byte> to)
        {
            for (int index = 0; index < from.Length; index++)
                to[index] = (byte)~from.At(index);
            return to;
        }
    }
}
