using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Hosts a room with no server, by running its relay inside the game. The room's polls and ticks run the relay.
    /// </summary>
    public sealed unsafe class LanHost : NativeObject
    {
        /// <summary>
        /// Binds <paramref name="port"/> for the guests, or any free port if it is 0. Nothing is announced yet.
        /// </summary>
        public LanHost(LanConfig config, int port = 0) : base(Values.NotNull(config, nameof(config)).Socket)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_lan_host* made;
            int result = Native.rollback_lan_host_create(config.ToNative(arguments), Values.Size(port, nameof(port)),
                &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>
        /// Opens its one room, as <see cref="Room.Host"/> does. Leave <see cref="RoomConfig.Relay"/> unset.
        /// </summary>
        public Room OpenRoom(RoomConfig config, Identity identity) =>
            new Room(this, config, identity, (arguments, settings, secret, made) =>
            Native.rollback_lan_host_open_room(arguments.Handle<rollback_lan_host>(this), settings, secret, made));

        /// <summary>
        /// Lists that room in the LAN's browsers. Call it every frame for as long as the room should be listed.
        /// </summary>
        public void Announce(Room room, string name, LanAccess access)
        {
            using var listed = Values.NotNull(room, nameof(room)).Enter();
            using var call = Run();
            using var arguments = new Arguments();
            call.Check(Native.rollback_lan_host_announce(call, listed, arguments.Text(name, nameof(name)),
                (int)access));
        }

        /// <summary>Takes the room off the lists at once. It stays open.</summary>
        public void Withdraw()
        {
            using var call = Run();
            call.Check(Native.rollback_lan_host_withdraw(call));
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_lan_host_destroy((rollback_lan_host*)pointer);

        private Call<rollback_lan_host> Run() => new Call<rollback_lan_host>(this, runs: true);
    }
}
