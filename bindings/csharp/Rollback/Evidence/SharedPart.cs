using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// For a game with its own <see cref="Game.ComputeChecksum"/>: gives the bytes that must be equal on all machines.
    /// </summary>
    public delegate ReadOnlySpan<byte> SharedPart(ReadOnlySpan<byte> state);

    /// <summary>Presents a <see cref="SharedPart"/> to the native library.</summary>
    internal sealed unsafe class SharedPartBridge : CallbackTarget
    {
        private static readonly IntPtr Pointer = Callbacks.Pointer<rollback_shared_part_fn>(OnSharedPart);

        private readonly NativeBuffer part = new NativeBuffer();
        private readonly SharedPart? select;

        public SharedPartBridge(SharedPart? select) => this.select = select;

        public IntPtr Function => select != null ? Pointer : IntPtr.Zero;

        [MonoPInvokeCallback(typeof(rollback_shared_part_fn))]
        private static void* OnSharedPart(void* user, void* state, uint size, uint* partSize)
        {
            try
            {
                var bridge = Callbacks.Target<SharedPartBridge>(user);
                var shared = bridge.select!(Values.Bytes(state, size));
                *partSize = (uint)shared.Length;
                return bridge.part.Keep(shared);
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return null;
            }
        }
    }
}
