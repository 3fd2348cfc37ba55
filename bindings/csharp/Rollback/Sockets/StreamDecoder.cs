using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Cuts a byte stream of your own back into datagrams. The sender puts the size before each datagram, as 4 bytes in
    /// little-endian order. After an error it refuses all further bytes: close the connection.
    /// </summary>
    public sealed unsafe class StreamDecoder : NativeObject
    {
        /// <summary>Takes room for one datagram, of 1 byte to 64 MiB.</summary>
        public StreamDecoder(int maxDatagramSize)
        {
            using var call = Call.Begin();
            rollback_decoder* made;
            call.Check(Native.rollback_decoder_create(Values.Size(maxDatagramSize, nameof(maxDatagramSize)), &made));
            Adopt(made);
        }

        /// <summary>
        /// Gives <paramref name="handler"/> each datagram that these bytes from <paramref name="source"/> complete.
        /// </summary>
        public void Decode(Address source, ReadOnlySpan<byte> received, DatagramHandler handler)
        {
            using var call = new Call<rollback_decoder>(this, runs: true);
            Values.NotNull(handler, nameof(handler));
            fixed (byte* bytes = &Values.First(received))
            {
                byte* next = bytes;
                uint left = (uint)received.Length, used, size;
                void* datagram;
                while (call.Check(Native.rollback_decoder_next(call, next, left, &used, &datagram, &size)))
                {
                    handler(source, Values.Bytes(datagram, size));
                    next += used;
                    left -= used;
                }
            }
        }

        /// <summary>Call it at the end of the stream. It throws if that fell within a datagram.</summary>
        public void Finish()
        {
            using var call = new Call<rollback_decoder>(this, runs: true);
            call.Check(Native.rollback_decoder_finish(call));
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_decoder_destroy((rollback_decoder*)pointer);
    }
}
