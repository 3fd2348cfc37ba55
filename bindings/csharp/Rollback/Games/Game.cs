using System;

namespace Rollback
{
    /// <summary>
    /// The simulation that a session drives. If the state is one struct, derive from <see cref="PlainGame{TState,
    /// TInput}"/> instead. An exception from any method comes out of <see cref="Session.Tick"/>.
    /// </summary>
    public abstract class Game
    {
        /// <summary>Writes the whole state. It must not change what later frames compute.</summary>
        /// <returns>The size of the state. If it does not fit, the size needed.</returns>
        public abstract int Save(Span<byte> buffer);

        /// <summary>Replaces the whole state with one that <see cref="Save"/> wrote.</summary>
        public abstract void Load(ReadOnlySpan<byte> state);

        /// <summary>Simulates one frame. The result must depend on the state and the inputs alone.</summary>
        public abstract void Advance(FrameStep frame);

        /// <summary>Hashes a saved state. Override it to leave out parts that may differ between machines.</summary>
        public virtual Checksum ComputeChecksum(ReadOnlySpan<byte> state) => Checksum.Of(state);

        /// <summary>
        /// Returns false to refuse a state from another machine or a file, whose bytes may be anything.
        /// </summary>
        public virtual bool IsValid(ReadOnlySpan<byte> state) => true;

        /// <summary>Names the fields of a saved state, so that reports can. It is never called within a tick.</summary>
        public virtual void Describe(ReadOnlySpan<byte> state, StateDescription description)
        {
        }

        /// <summary>As <see cref="IsValid"/>, for the bytes of <see cref="Config.Memory"/>.</summary>
        public virtual bool IsValidMemory(ReadOnlySpan<byte> memory) => true;

        /// <summary>As <see cref="Describe"/>, for the bytes of <see cref="Config.Memory"/>.</summary>
        public virtual void DescribeMemory(ReadOnlySpan<byte> memory, StateDescription description)
        {
        }
    }
}
