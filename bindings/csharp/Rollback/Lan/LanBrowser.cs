using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A room that a browser has heard. Anyone on the LAN can announce anything.</summary>
    public sealed unsafe class LanRoom
    {
        internal LanRoom(in rollback_lan_room raw)
        {
            (Id, Address, Players, MaxPlayers) =
                (raw.id, new Address(raw.address), (int)raw.players, (int)raw.max_players);
            (Game, Version, Name) = (Values.Text(raw.game), Values.Text(raw.version), Values.Text(raw.name));
            Invite = Values.Text(raw.invite);
        }

        /// <summary>The same for as long as its announcer lives.</summary>
        public ulong Id { get; }

        /// <summary>Where it listens.</summary>
        public Address Address { get; }

        /// <summary>Machines in it now.</summary>
        public int Players { get; }

        /// <summary>The most that it takes.</summary>
        public int MaxPlayers { get; }

        /// <summary>Its <see cref="LanConfig.Game"/>.</summary>
        public string Game { get; }

        /// <summary>Rooms of every version are listed.</summary>
        public string Version { get; }

        /// <summary>Show it as plain text, never as markup or rich text.</summary>
        public string Name { get; }

        /// <summary>It is empty if the room is by invite only.</summary>
        public string Invite { get; }
    }

    /// <summary>Lists up to 256 rooms that are announced on the LAN. It sends nothing.</summary>
    public sealed unsafe class LanBrowser : NativeObject
    {
        /// <summary>Starts to listen. Rooms appear within about half a second.</summary>
        public LanBrowser(LanConfig config) : base(Values.NotNull(config, nameof(config)).Socket)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_lan_browser* made;
            int result = Native.rollback_lan_browser_create(config.ToNative(arguments), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>The totals since creation.</summary>
        public LanStats Stats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_lan_stats.Empty;
                call.Check(Native.rollback_lan_browser_get_stats(call, &raw));
                return new LanStats(raw);
            }
        }

        /// <summary>Reads beacons, and drops rooms that were silent for 3 seconds. Call it every frame.</summary>
        public void Poll()
        {
            using var call = new Call<rollback_lan_browser>(this, runs: true);
            call.Check(Native.rollback_lan_browser_poll(call));
        }

        /// <summary>Lists the rooms, the first heard first.</summary>
        public IReadOnlyList<LanRoom> GetRooms()
        {
            using var call = Enter();
            var rooms = new List<LanRoom>();
            var raw = rollback_lan_room.Empty;
            while (call.Check(Native.rollback_lan_browser_get_room(call, (uint)rooms.Count, &raw)))
                rooms.Add(new LanRoom(raw));
            return rooms;
        }

        /// <summary>
        /// Enters a listed room, as <see cref="Room.Join"/> does. An open room needs no <paramref name="invite"/>.
        /// </summary>
        public Room Join(LanRoom room, RoomConfig config, Identity identity, NonBlockingSocket inner,
            string? invite = null)
        {
            ulong id = Values.NotNull(room, nameof(room)).Id;
            return new Room(Values.NotNull(inner, nameof(inner)), config, identity,
                (arguments, settings, secret, made) =>
            {
                using var call = Enter();
                return Native.rollback_lan_browser_join(call, id, settings, secret,
                    arguments.OptionalText(invite, nameof(invite)),
                    arguments.Handle<rollback_socket>(inner), made);
            });
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_lan_browser_destroy((rollback_lan_browser*)pointer);

        private Call<rollback_lan_browser> Enter() => new Call<rollback_lan_browser>(this);
    }
}
