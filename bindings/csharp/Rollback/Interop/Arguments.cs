using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Rollback.Interop
{
    /// <summary>Holds what the pointers of one call lead to. It allocates, so no tick uses it.</summary>
    internal sealed unsafe class Arguments : IDisposable
    {
        private readonly List<(IntPtr Start, int Size)> blocks = new List<(IntPtr, int)>();

        /// <summary>The objects whose handles were passed.</summary>
        public List<NativeObject> Objects { get; } = new List<NativeObject>();

        public T* Handle<T>(NativeObject? source) where T : unmanaged
        {
            if (source == null)
                return null;
            var pointer = (T*)source.Borrow();
            Objects.Add(source);
            return pointer;
        }

        public T* Array<T>(ReadOnlySpan<T> values) where T : unmanaged
        {
            if (values.IsEmpty)
                return null;
            var copy = (T*)Allocate(checked(values.Length * sizeof(T)));
            values.CopyTo(new Span<T>(copy, values.Length));
            return copy;
        }

        public T* Copy<T>(T value) where T : unmanaged => Array(new ReadOnlySpan<T>(&value, 1));

        public byte** Texts(ICollection<string> texts, string name) =>
            (byte**)Array<IntPtr>(texts.Select(text => (IntPtr)Text(text, name)).ToArray());

        public rollback_range* Ranges(ICollection<(int Offset, int Size)> parts, string name) => Array<rollback_range>(
            parts.Select(part =>
                new rollback_range
                {
                    offset = Values.Size(part.Offset, name),
                    size = Values.Size(part.Size, name)
                }).ToArray());

        public byte* OptionalText(string? text, string name) => text == null ? null : Text(text, name);

        public byte* Text(string text, string name)
        {
            if (Values.NotNull(text, name).Contains('\0', StringComparison.Ordinal))
                throw new ArgumentException("The text must not contain a NUL character.", name);
            int size = Encoding.UTF8.GetByteCount(text);
            var copy = (byte*)Allocate(size + 1);
            Encoding.UTF8.GetBytes(text, new Span<byte>(copy, size));
            copy[size] = 0;
            return copy;
        }

        public void Dispose()
        {
            foreach (var (start, size) in blocks)
            {
                new Span<byte>((void*)start, size).Clear(); // It may be a secret.
                Marshal.FreeHGlobal(start);
            }
            foreach (var source in Objects)
                source.GiveBack();
        }

        private void* Allocate(int size)
        {
            IntPtr start = Marshal.AllocHGlobal(size);
            blocks.Add((start, size));
            return (void*)start;
        }
    }
}
