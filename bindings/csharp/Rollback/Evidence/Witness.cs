using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    public sealed partial class WitnessConfig
    {
        /// <summary>Public keys, by slot. Slots on one machine have the same key.</summary>
        public IList<string> Keys { get; } = new List<string>();

        /// <summary>The replay's settings. Its metadata is signed.</summary>
        public RecordingConfig Recording { get; } = new RecordingConfig();

        /// <summary>Required if the game has its own checksum.</summary>
        public SharedPart? SharedPart { get; set; }
    }

    public readonly unsafe partial struct Finding
    {
        /// <summary>A sentence that says no more than is known. It counts players from 1.</summary>
        public override string ToString()
        {
            using var call = Call.Begin();
            var raw = Raw;
            raw.struct_size = (uint)sizeof(rollback_finding); // It is 0 in default(Finding).
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_finding_to_text(&raw, text, Values.TextSize));
            return Values.Text(text);
        }
    }

    /// <summary>Signs one match on one machine, checks what the others sign, and puts it all in the replay.</summary>
    public sealed unsafe class Witness : NativeObject
    {
        private readonly SharedPartBridge sharedPart;
        private readonly Session session;

        /// <summary>
        /// Make it before the first tick, with <paramref name="game"/> as the match begins, and the
        /// <paramref name="config"/> and <paramref name="players"/> of the session. It starts the session's recording.
        /// </summary>
        public Witness(WitnessConfig options, Identity identity, Config config, ReadOnlySpan<Player> players,
            P2PSession session,
            Game game, MessageSocket socket)
            : base(Values.NotNull(session, nameof(session)))
        {
            using var call = session.Run();
            using var arguments = new Arguments();
            this.session = session;
            var raw = Values.NotNull(options, nameof(options)).Raw;
            sharedPart = new SharedPartBridge(options.SharedPart);
            raw.keys = arguments.Texts(options.Keys, nameof(options.Keys));
            raw.key_count = (uint)options.Keys.Count;
            raw.recording = options.Recording.ToNative(arguments);
            raw.shared_part = sharedPart.Function;
            raw.user = sharedPart.User;
            var played = session.Bridge.Present(game);
            rollback_witness* made;
            int result = Native.rollback_witness_create(&raw, Identity.ToNative(identity, arguments),
                Values.NotNull(config, nameof(config)).ToNative(arguments, out _),
                (rollback_player*)arguments.Array(players),
                (uint)players.Length, arguments.Handle<rollback_session>(session), &played,
                arguments.Handle<rollback_socket>(Values.NotNull(socket, nameof(socket))), &made);
            Adopt(made, arguments, call, result);
            session.WitnessCallbacks = sharedPart;
        }

        /// <summary>
        /// A signature on the end has yet to arrive, here or there. Poll the socket for a few seconds before closing
        /// the replay; a poor loser may never send it.
        /// </summary>
        public bool AwaitsOthers
        {
            get
            {
                using var call = Enter();
                int awaits;
                call.Check(Native.rollback_witness_awaits_others(call, &awaits));
                return awaits != 0;
            }
        }

        /// <summary>Call it first with every message of the socket.</summary>
        /// <returns>False if the message is the game's.</returns>
        public bool Take(in ChannelMessage message)
        {
            using var call = Run();
            var raw = rollback_channel_message.Empty;
            raw.channel = message.Channel;
            raw.delivery = (int)message.Delivery;
            raw.from = message.From.Raw;
            raw.size = (uint)message.Bytes.Length;
            fixed (byte* bytes = &Values.First(message.Bytes.Span))
            {
                raw.bytes = bytes;
                return call.Check(Native.rollback_witness_take(call, &raw));
            }
        }

        /// <summary>
        /// Signs, sends and records what is due. Call it after every tick, and while it <see cref="AwaitsOthers"/>.
        /// </summary>
        public void Update()
        {
            using var call = Run();
            call.Check(Native.rollback_witness_update(call));
        }

        /// <summary>Call it once, right after the session has ended, before <paramref name="game"/> changes.</summary>
        /// <param name="game">The game that was played.</param>
        /// <param name="last">
        /// If the match was finished, the frame that every machine gave to <see cref="P2PSession.Finish"/>.
        /// </param>
        public void SignEnd(Game game, int? last)
        {
            using var call = Run();
            var raw = session.Bridge.Present(game);
            call.Check(Native.rollback_witness_sign_end(call, &raw, last ?? -1));
        }

        /// <summary>Takes the oldest unread finding.</summary>
        public bool TryTakeFinding(out Finding finding)
        {
            using var call = Enter();
            var raw = rollback_finding.Empty;
            bool found = call.Check(Native.rollback_witness_next_finding(call, &raw));
            finding = new Finding(raw);
            return found;
        }

        private protected override void Destroy(void* pointer)
        {
            Native.rollback_witness_destroy((rollback_witness*)pointer);
            GC.KeepAlive(sharedPart);
        }

        private Call<rollback_witness> Enter() => new Call<rollback_witness>(this);

        private Call<rollback_witness> Run() => new Call<rollback_witness>(this, runs: true);
    }
}
