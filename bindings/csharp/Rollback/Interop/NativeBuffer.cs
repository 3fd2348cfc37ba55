using System;
using System.Runtime.InteropServices;

namespace Rollback.Interop
{
    /// <summary>Holds what a callback returns, which the native library reads after the callback is over.</summary>
    internal sealed unsafe class NativeBuffer
    {
        private IntPtr start;
        private int capacity;

        ~NativeBuffer() => Marshal.FreeHGlobal(start);

        /// <summary>The copy lives until the next call.</summary>
        public byte* Keep(ReadOnlySpan<byte> bytes)
        {
            if (bytes.Length > capacity)
            {
                IntPtr larger = Marshal.AllocHGlobal(bytes.Length);
                Marshal.FreeHGlobal(start);
                (start, capacity) = (larger, bytes.Length);
            }
            bytes.CopyTo(new Span<byte>((void*)start, capacity));
            return (byte*)start;
        }
    }
}
