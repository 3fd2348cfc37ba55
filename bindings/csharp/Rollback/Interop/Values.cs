using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Rollback.Interop
{
    /// <summary>Converts between C's values and C#'s.</summary>
    internal static unsafe class Values
    {
        /// <summary>Holds any text that a call writes.</summary>
        public const int TextSize = 4 * Native.ROLLBACK_TEXT_SIZE;

        private const long NanosecondsPerTick = 100;

        public static T NotNull<T>(T? value, string name) where T : class =>
            value ?? throw new ArgumentNullException(name);

        public static uint Size(int value, string name) =>
            value >= 0 ? (uint)value : throw new ArgumentOutOfRangeException(name, value, "It must not be negative.");

        public static TimeSpan Time(long nanoseconds) =>
            nanoseconds == long.MaxValue ? TimeSpan.MaxValue : new TimeSpan(nanoseconds / NanosecondsPerTick);

        public static long Nanoseconds(TimeSpan time)
        {
            const long Most = long.MaxValue / NanosecondsPerTick;
            return time.Ticks > Most ? long.MaxValue : Math.Max(time.Ticks, -Most) * NanosecondsPerTick;
        }

        public static ReadOnlySpan<byte> Bytes(void* start, uint size) => new ReadOnlySpan<byte>(start, (int)size);

        /// <summary>
        /// For <c>fixed</c>. Debian's Mono cannot bind ReadOnlySpan's GetPinnableReference, or its indexer.
        /// </summary>
        public static ref T First<T>(ReadOnlySpan<T> span) => ref MemoryMarshal.GetReference(span);

        public static Span<byte> BytesOf<T>(ref T value) where T : unmanaged =>
            MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1));

        /// <summary>Bytes that are not UTF-8 become U+FFFD.</summary>
        public static string Text(byte* text)
        {
            int size = 0;
            while (text != null && text[size] != 0)
                size++;
            return size == 0 ? "" : Encoding.UTF8.GetString(text, size);
        }

        /// <summary>Reads a buffer of <see cref="TextSize"/>, and wipes it.</summary>
        public static string TakeSecret(byte* text)
        {
            string secret = Text(text);
            new Span<byte>(text, TextSize).Clear();
            return secret;
        }
    }
}
