using System;
using System.Collections.Generic;
using System.Linq;
using Rollback.Interop;

namespace Rollback
{
    public sealed unsafe partial class RoomConfig
    {
        /// <summary>The game's channels. Their clock serves the whole room.</summary>
        public ChannelConfig Channel { get; } = new ChannelConfig();

        /// <summary>"rbticket1-...", from your backend, for a relay that asks for one.</summary>
        public string? Ticket { get; set; }

        /// <summary>
        /// The game's relays: up to 8 with <see cref="Relay"/>. A host takes the nearest, and moves the room if that
        /// one dies. A guest that has a list uses no other relay.
        /// </summary>
        public IList<Address> Relays { get; } = new List<Address>();

        /// <summary>
        /// The game's version, in up to 64 printable ASCII characters. A guest with another one is refused.
        /// </summary>
        public string? Build { get; set; }

        /// <summary>
        /// Members that both have one bypass the relay whenever they can, and so learn each other's IP addresses.
        /// Nothing else may use it.
        /// </summary>
        public IceSocket? DirectPaths { get; set; }

        internal rollback_room_config* ToNative(Arguments arguments)
        {
            var raw = Raw;
            raw.ticket = arguments.OptionalText(Ticket, nameof(Ticket));
            raw.relays = (rollback_address*)arguments.Array<Address>(Relays.ToArray());
            raw.relay_count = (uint)Relays.Count;
            raw.build = arguments.OptionalText(Build, nameof(Build));
            raw.direct_paths = arguments.Handle<rollback_socket>(DirectPaths);
            raw.channel = Channel.ToNative(arguments);
            return arguments.Copy(raw);
        }
    }

    public readonly unsafe partial struct RoomMember
    {
        /// <summary>Who it is, on the host's word. Compare whole keys, never parts.</summary>
        public string PublicKey
        {
            get
            {
                var raw = Raw;
                return Values.Text(raw.public_key);
            }
        }
    }

    /// <summary>Reads an invite's text before you join its room.</summary>
    public static unsafe class Invite
    {
        /// <summary>The relay that the invite names, or null.</summary>
        public static Address? GetRelay(string invite)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_address raw;
            return call.Check(Native.rollback_invite_get_relay(arguments.Text(invite, nameof(invite)), &raw))
                ? new Address(raw) : (Address?)null;
        }

        /// <summary>Whether the owner of <paramref name="publicKey"/> opened the invite's room.</summary>
        public static bool HasHost(string invite, string publicKey)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            int matches;
            call.Check(Native.rollback_invite_has_host(arguments.Text(invite, nameof(invite)),
                arguments.Text(publicKey, nameof(publicKey)), &matches));
            return matches != 0;
        }
    }

    /// <summary>What the host has decided about a match.</summary>
    public sealed unsafe class MatchStart
    {
        private readonly Player[] players;

        internal MatchStart(in rollback_match_start raw)
        {
            Number = (int)raw.number;
            Seed = raw.seed;
            SeedIsFair = raw.seed_is_fair != 0;
            LocalPlayer = raw.local_player;
            UnderWay = raw.under_way != 0;
            players = new ReadOnlySpan<Player>(raw.players, (int)raw.player_count).ToArray();
            Settings = Values.Bytes(raw.settings, raw.settings_size).ToArray();
        }

        /// <summary>1 for the room's first match, and so on.</summary>
        public int Number { get; }

        /// <summary>For the game's own dice. It mixes every player's randomness.</summary>
        public ulong Seed { get; }

        /// <summary>
        /// This machine saw its own randomness go into the seed. If every player did, nobody chose it
        /// alone. The host and a player together can.
        /// </summary>
        public bool SeedIsFair { get; }

        /// <summary>Our lowest slot, or -1 if we only watch.</summary>
        public int LocalPlayer { get; }

        /// <summary>It began before we came in, so <see cref="Room.Play"/> joins it.</summary>
        public bool UnderWay { get; }

        /// <summary>By slot, ready for a <see cref="P2PSession"/> on this room.</summary>
        public ReadOnlySpan<Player> Players => players;

        /// <summary>The game's own. Check them, like any bytes from a peer.</summary>
        public ReadOnlyMemory<byte> Settings { get; }
    }
}
