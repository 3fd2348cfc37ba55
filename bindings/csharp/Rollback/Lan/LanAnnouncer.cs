using Rollback.Interop;

namespace Rollback
{
    public sealed partial class LanBeacon
    {
        /// <summary>For people to read. It is cut to 64 bytes.</summary>
        public string? Name { get; set; }

        /// <summary>Up to 64 bytes with no control characters.</summary>
        public string? Version { get; set; }

        /// <summary>Up to 255 bytes of such text, which the whole LAN can read.</summary>
        public string? Invite { get; set; }
    }

    /// <summary>Sends the beacon alone, for a game that listens for guests in its own way.</summary>
    public sealed unsafe class LanAnnouncer : NativeObject
    {
        /// <summary>Nothing is announced yet.</summary>
        public LanAnnouncer(LanConfig config) : base(Values.NotNull(config, nameof(config)).Socket)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_lan_announcer* made;
            int result = Native.rollback_lan_announcer_create(config.ToNative(arguments), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>Call it every frame for as long as the room should be listed. It sends twice a second.</summary>
        public void Announce(LanBeacon beacon)
        {
            using var call = Run();
            using var arguments = new Arguments();
            var raw = Values.NotNull(beacon, nameof(beacon)).Raw;
            raw.name = arguments.OptionalText(beacon.Name, nameof(beacon.Name));
            raw.version = arguments.OptionalText(beacon.Version, nameof(beacon.Version));
            raw.invite = arguments.OptionalText(beacon.Invite, nameof(beacon.Invite));
            call.Check(Native.rollback_lan_announcer_announce(call, &raw));
        }

        /// <summary>Takes the room off the lists at once, until it is announced again.</summary>
        public void Withdraw()
        {
            using var call = Run();
            call.Check(Native.rollback_lan_announcer_withdraw(call));
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_lan_announcer_destroy((rollback_lan_announcer*)pointer);

        private Call<rollback_lan_announcer> Run() => new Call<rollback_lan_announcer>(this, runs: true);
    }
}
