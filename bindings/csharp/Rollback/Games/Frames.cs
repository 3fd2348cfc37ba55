using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Receives each confirmed frame once, in order, from inside a tick. It should not block.</summary>
    public delegate void FrameObserver(ConfirmedFrame frame);

    /// <summary>Every player's input for one frame, by slot.</summary>
    public readonly unsafe ref struct FrameInputs
    {
        private readonly void* inputs;
        private readonly int* statuses;
        private readonly int size;

        internal FrameInputs(void* inputs, int* statuses, uint count, uint size)
        {
            this.inputs = inputs;
            this.statuses = statuses;
            this.size = (int)size;
            Count = (int)count;
        }

        /// <summary>Slots in the match.</summary>
        public int Count { get; }

        /// <summary>Where each input came from.</summary>
        public ReadOnlySpan<InputStatus> Statuses => new ReadOnlySpan<InputStatus>(statuses, Count);

        /// <summary>The bytes of one player's input.</summary>
        public ReadOnlySpan<byte> this[int player] => (uint)player < (uint)Count
            ? new ReadOnlySpan<byte>((byte*)inputs + (player * size), size)
            : throw new ArgumentOutOfRangeException(nameof(player), player, $"The match has {Count} players.");

        /// <summary>The inputs as your own type, which must have <see cref="Config.InputSize"/> bytes.</summary>
        public ReadOnlySpan<T> As<T>() where T : unmanaged => sizeof(T) == size
            ? new ReadOnlySpan<T>(inputs, Count)
            : throw new ArgumentException($"{typeof(T).Name} has {sizeof(T)} bytes, but Config.InputSize is {size}.");
    }

    /// <summary>One frame to simulate.</summary>
    public readonly unsafe ref struct FrameStep
    {
        internal readonly rollback_step* Raw;

        internal FrameStep(rollback_step* raw) => Raw = raw;

        /// <summary>The frame's number, from 0.</summary>
        public int Number => Raw->frame;

        /// <summary>What the players pressed, or are guessed to have pressed.</summary>
        public FrameInputs Inputs => new FrameInputs(Raw->inputs, Raw->statuses, Raw->player_count, Raw->input_size);

        /// <summary>This frame is being corrected, sought or caught up on.</summary>
        public bool Resimulating => Raw->resimulating != 0;

        /// <summary>This frame runs ahead only to be shown, and will be undone.</summary>
        public bool Speculative => Raw->speculative != 0;

        /// <summary>This frame will not be shown. Skip drawing and sound, and nothing else.</summary>
        public bool Hidden => Raw->hidden != 0;
    }

    /// <summary>A frame that will never change.</summary>
    public readonly unsafe ref struct ConfirmedFrame
    {
        private readonly rollback_confirmed_frame* raw;

        internal ConfirmedFrame(rollback_confirmed_frame* raw) => this.raw = raw;

        /// <summary>The frame's number.</summary>
        public int Number => raw->frame;

        /// <summary>What the players pressed.</summary>
        public FrameInputs Inputs => new FrameInputs(raw->inputs, raw->statuses, raw->player_count, raw->input_size);

        /// <summary>On a checksum frame, the checksum of <see cref="State"/>.</summary>
        public Checksum? Checksum => raw->has_checksum != 0 ? new Checksum(raw->checksum) : (Checksum?)null;

        /// <summary>On a checksum frame, the state before these inputs.</summary>
        public ReadOnlySpan<byte> State => Values.Bytes(raw->state, raw->state_size);
    }
}
