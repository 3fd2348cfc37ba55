using System;

namespace Rollback.Tests
{
    internal unsafe struct TinyState
    {
        public int Frame;
        public int Mix;
        public fixed int Position[TinyGame.Players];
    }

    internal delegate void FrameHook(FrameStep frame);

    /// <summary>The game of tests/engines/README.md, for up to three players.</summary>
    internal unsafe class TinyGame : PlainGame<TinyState, int>
    {
        public const int Players = 3;

        public TinyGame() => State.Mix = 1;

        public FrameHook? BeforeUpdate { get; set; }

        public Checksum Checksum
        {
            get
            {
                Span<byte> saved = stackalloc byte[sizeof(TinyState)];
                Save(saved);
                return Checksum.Of(saved);
            }
        }

        public static int InputFor(int frame, int slot) => ((frame / 5 * 37) + (slot * 101)) % 256;

        public override Config CreateConfig()
        {
            var config = base.CreateConfig();
            config.ContentId = "engines-1";
            return config;
        }

        public override string ToString() =>
            $"{State.Frame} {State.Mix} {State.Position[0]} {State.Position[1]} {State.Position[2]}";

        protected override void Update(ReadOnlySpan<int> inputs, FrameStep frame)
        {
            BeforeUpdate?.Invoke(frame);
            ref var state = ref State;
            for (int slot = 0; slot < inputs.Length; slot++)
            {
                state.Position[slot] = (state.Position[slot] + (inputs.At(slot) & 255) + (state.Mix & 7)) % 10007;
                state.Mix = ((state.Mix * 31) + state.Position[slot]) % 1000003;
            }
            state.Frame++;
        }
    }
}
