using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Something in the simulation that deserves a sound, a spark or a rumble. A cue of the same kind and source, on
    /// about the same frame, is taken for the same one when a frame is run again.
    /// </summary>
    public readonly unsafe struct Cue
    {
        internal readonly rollback_cue Raw;

        /// <summary>The last four numbers are what a rollback may correct, such as a position.</summary>
        public Cue(int kind, int source, int x = 0, int y = 0, int z = 0, int w = 0)
        {
            var raw = new rollback_cue { kind = kind, source = source };
            (raw.payload[0], raw.payload[1], raw.payload[2], raw.payload[3]) = (x, y, z, w);
            Raw = raw;
        }

        internal Cue(rollback_cue raw) => Raw = raw;

        /// <summary>What happened, in the game's own numbering.</summary>
        public int Kind => Raw.kind;

        /// <summary>To whom: a player or an entity.</summary>
        public int Source => Raw.source;

        /// <summary>What a rollback may correct.</summary>
        public (int X, int Y, int Z, int W) Payload
        {
            get
            {
                var raw = Raw;
                return (raw.payload[0], raw.payload[1], raw.payload[2], raw.payload[3]);
            }
        }
    }

    /// <summary>
    /// Turns the cues of a simulation that rolls back into effects that start at once, and only once. It is no part of
    /// the game's state, and follows one session at a time.
    /// </summary>
    public sealed unsafe class EffectLedger : NativeObject
    {
        /// <summary>Makes an empty ledger.</summary>
        public EffectLedger(EffectConfig? config = null)
        {
            using var call = Call.Begin();
            var raw = (config ?? new EffectConfig()).Raw;
            rollback_ledger* made;
            call.Check(Native.rollback_ledger_create(&raw, &made));
            Adopt(made);
        }

        /// <summary>How often a cue was not played because the ledger was full, or no frame was begun.</summary>
        public ulong Dropped
        {
            get
            {
                using var call = Enter();
                ulong dropped;
                call.Check(Native.rollback_ledger_get_dropped(call, &dropped));
                return dropped;
            }
        }

        /// <summary>Call it first in every frame of the simulation, also in one that will raise nothing.</summary>
        public void Begin(FrameStep frame)
        {
            using var call = Enter();
            call.Check(Native.rollback_ledger_begin(call, frame.Raw));
        }

        /// <summary>Adds a cue to the frame that was begun. Raising one twice makes two effects.</summary>
        public void Raise(Cue cue)
        {
            using var call = Enter();
            call.Check(Native.rollback_ledger_raise(call, &cue.Raw));
        }

        /// <summary>
        /// Call it after every tick, and then take the effects. Those not taken since the last call are lost.
        /// </summary>
        public void Settle(Session session)
        {
            using var followed = Values.NotNull(session, nameof(session)).Enter();
            using var call = Enter();
            call.Check(Native.rollback_ledger_settle(call, followed));
        }

        /// <summary>Takes the next effect that was settled.</summary>
        public bool TryTakeEffect(out Effect effect)
        {
            using var call = Enter();
            var raw = rollback_effect.Empty;
            bool found = call.Check(Native.rollback_ledger_next_effect(call, &raw));
            effect = new Effect(raw);
            return found;
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_ledger_destroy((rollback_ledger*)pointer);

        private Call<rollback_ledger> Enter() => new Call<rollback_ledger>(this);
    }
}
