using System;
using System.Runtime.InteropServices;

namespace Rollback.Tests
{
    internal static class Spans
    {
        /// <summary>Debian's Mono cannot bind ReadOnlySpan's indexer.</summary>
        public static T At<T>(this ReadOnlySpan<T> span, int index) => MemoryMarshal.GetReference(span.Slice(index, 1));
    }
}
