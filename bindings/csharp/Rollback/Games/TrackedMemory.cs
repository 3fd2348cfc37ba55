using System;
using System.Runtime.InteropServices;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// A region outside the managed heap that a session rolls back and hashes by the page; see
    /// <see cref="Config.Memory"/>. Its spans and references are valid until it is disposed. The garbage collector
    /// cannot see them, so it never takes it.
    /// </summary>
    public sealed unsafe class TrackedMemory : NativeObject
    {
        private readonly rollback_memory_info info;
        private GCHandle root;

        /// <summary>Makes a region of zeros, which stays at one address.</summary>
        public TrackedMemory(TrackedMemoryConfig config)
        {
            using var call = Call.Begin();
            var raw = Values.NotNull(config, nameof(config)).Raw;
            rollback_memory* made;
            call.Check(Native.rollback_memory_create(&raw, &made));
            Adopt(made);
            var filled = rollback_memory_info.Empty;
            call.Check(Native.rollback_memory_get_info(made, &filled));
            info = filled;
            root = GCHandle.Alloc(this);
        }

        /// <summary>The means in use: never <see cref="WriteTracking.Automatic"/>.</summary>
        public WriteTracking Tracking => (WriteTracking)info.tracking;

        /// <summary>The bytes in the heap's blocks, with 8 to 23 more for each.</summary>
        public int HeapUsed
        {
            get
            {
                using var call = new Call<rollback_memory>(this);
                uint size;
                call.Check(Native.rollback_memory_get_heap_used(call, &size));
                return (int)size;
            }
        }

        /// <summary>The whole region.</summary>
        public Span<byte> Bytes =>
            IsDisposed ? throw new ObjectDisposedException(nameof(TrackedMemory)) : new Span<byte>(info.bytes,
                (int)info.size);

        /// <summary>The <typeparamref name="T"/> that begins <paramref name="offset"/> bytes into the region.</summary>
        public ref T At<T>(int offset) where T : unmanaged =>
            ref MemoryMarshal.Cast<byte, T>(Bytes.Slice(offset, sizeof(T)))[0];

        /// <summary>
        /// With <see cref="WriteTracking.Marks"/>, call it before every write. With
        /// <see cref="WriteTracking.Mprotect"/>, call it before a system call writes there. Bytes outside the region
        /// are ignored.
        /// </summary>
        public void Mark(ReadOnlySpan<byte> aboutToChange)
        {
            using var call = new Call<rollback_memory>(this);
            fixed (byte* bytes = &Values.First(aboutToChange))
                call.Check(Native.rollback_memory_mark(call, bytes, (uint)aboutToChange.Length));
        }

        /// <summary>Takes a block from the region's heap, which is rolled back with it.</summary>
        /// <returns>The block's offset in <see cref="Bytes"/>, or -1 if there is no room.</returns>
        public int Allocate(int size) => Change(null, size);

        /// <summary>Resizes a block. As in C, <paramref name="offset"/> must be that of a live block.</summary>
        /// <returns>The block's new offset, or -1 if there is no room. The block then stays.</returns>
        public int Reallocate(int offset, int size) => Change(BlockAt(offset), size);

        /// <summary>Gives a block back. As in C, <paramref name="offset"/> must be that of a live block.</summary>
        public void Free(int offset) => Change(BlockAt(offset), 0);

        private protected override void Destroy(void* pointer)
        {
            Native.rollback_memory_destroy((rollback_memory*)pointer);
            if (root.IsAllocated)
                root.Free();
        }

        private void* BlockAt(int offset) => offset > 0 && offset < info.size && offset % 16 == 0
            ? (byte*)info.bytes + offset
            : throw new ArgumentOutOfRangeException(nameof(offset), offset, "No block begins there.");

        private int Change(void* block, int size)
        {
            using var call = new Call<rollback_memory>(this);
            var moved = (byte*)Native.rollback_memory_reallocate(call, block, Values.Size(size, nameof(size)));
            return moved == null ? -1 : (int)(moved - (byte*)info.bytes);
        }
    }
}
