using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A game whose state and input are plain structs. Only <see cref="Update"/> is left to write.</summary>
    /// <typeparam name="TState">Everything that the simulation depends on. It must have no padding bytes.</typeparam>
    /// <typeparam name="TInput">One player's input. A peer can send any bits, so use integers and not bool.</typeparam>
    public abstract unsafe class PlainGame<TState, TInput> : Game
        where TState : unmanaged
        where TInput : unmanaged
    {
        private TState current;

        /// <summary>Starts with a state of zeros.</summary>
        /// <exception cref="ArgumentException">One of the two structs has padding. The message says where.</exception>
        protected PlainGame()
        {
            PlainLayout<TState>.Require();
            PlainLayout<TInput>.Require();
        }

        /// <summary>
        /// The present state. Draw from it between ticks, and change it only in <see cref="Update"/>.
        /// </summary>
        public ref TState State => ref current;

        /// <summary>Makes the default settings, with the input and state sizes filled in.</summary>
        public virtual Config CreateConfig() =>
            new Config { InputSize = sizeof(TInput), MaxStateSize = sizeof(TState) };

        /// <inheritdoc/>
        public override int Save(Span<byte> buffer)
        {
            Values.BytesOf(ref current).TryCopyTo(buffer);
            return sizeof(TState);
        }

        /// <inheritdoc/>
        public override void Load(ReadOnlySpan<byte> state)
        {
            if (state.Length != sizeof(TState))
                throw new ArgumentException($"{typeof(TState).Name} has {sizeof(TState)} bytes, not {state.Length}.",
                    nameof(state));
            state.CopyTo(Values.BytesOf(ref current));
        }

        /// <inheritdoc/>
        public override void Advance(FrameStep frame) => Update(frame.Inputs.As<TInput>(), frame);

        /// <inheritdoc/>
        public override bool IsValid(ReadOnlySpan<byte> state) => state.Length == sizeof(TState);

        /// <inheritdoc/>
        public override void Describe(ReadOnlySpan<byte> state, StateDescription description) =>
            description.Add<TState>("", 0);

        /// <summary>Simulates one frame on <see cref="State"/>.</summary>
        /// <param name="inputs">One for each player.</param>
        /// <param name="frame">The frame's number, and why it is run.</param>
        protected abstract void Update(ReadOnlySpan<TInput> inputs, FrameStep frame);
    }
}
