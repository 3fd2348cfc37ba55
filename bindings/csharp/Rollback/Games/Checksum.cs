using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A 128-bit hash of a game state.</summary>
    public readonly unsafe struct Checksum : IEquatable<Checksum>
    {
        internal readonly rollback_checksum Raw;

        /// <summary>Makes one from your own hash.</summary>
        public Checksum(ulong low, ulong high) => Raw = new rollback_checksum { low = low, high = high };

        internal Checksum(rollback_checksum raw) => Raw = raw;

        /// <summary>Bits 0 to 63.</summary>
        public ulong Low => Raw.low;

        /// <summary>Bits 64 to 127.</summary>
        public ulong High => Raw.high;

        /// <summary>Compares all bits.</summary>
        public static bool operator ==(Checksum left, Checksum right) => left.Equals(right);

        /// <summary>Compares all bits.</summary>
        public static bool operator !=(Checksum left, Checksum right) => !left.Equals(right);

        /// <summary>The checksum that sessions use unless the game has its own: XXH3-128.</summary>
        public static Checksum Of(ReadOnlySpan<byte> state)
        {
            using var call = Call.Begin();
            rollback_checksum checksum;
            fixed (byte* bytes = &Values.First(state))
                call.Check(Native.rollback_checksum_of(bytes, (uint)state.Length, &checksum));
            return new Checksum(checksum);
        }

        /// <inheritdoc/>
        public bool Equals(Checksum other) => Low == other.Low && High == other.High;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Checksum other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => Low.GetHashCode();

        /// <summary>32 hex digits.</summary>
        public override string ToString() => $"{High:x16}{Low:x16}";
    }
}
