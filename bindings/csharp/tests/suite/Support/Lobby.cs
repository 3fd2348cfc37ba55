using System.Linq;

namespace Rollback.Tests
{
    /// <summary>A relay, and a host and a guest who are both in one room.</summary>
    internal sealed class Lobby
    {
        public static readonly Address RelayAddress = Address.Parse("10.0.0.9:7500");

        private readonly World world;

        public Lobby(World world)
        {
            this.world = world;
            Relay = world.Own(new RelayServer(world.Socket(RelayAddress),
                new RelayServerConfig { Clock = world.Clock }));
            var host = world.Own(Room.Host(Settings(world), Identities[0], world.Socket(Address.Parse("10.0.0.1:1"))));
            Rooms = new[] { host };
            world.EachFrame += Poll;
            world.RunUntil(host.HasEntered);
            var socket = world.Socket(Address.Parse("10.0.0.2:1"));
            Rooms = new[] { host, world.Own(Room.Join(Settings(world), Identities[1], host.ExportInvite(), socket)) };
            world.RunUntil(Rooms[1].HasEntered);
        }

        public RelayServer Relay { get; }
        public Identity[] Identities { get; } = { Identity.Generate(), Identity.Generate() };
        public Room[] Rooms { get; }

        public static RoomConfig Settings(World world) => new RoomConfig
        {
            Relays = { RelayAddress },
            MaxMembers = 3,
            Build = "1",
            OutlivesHost = true,
            Channel = { Clock = world.Clock },
        };

        public static MatchStart[] StartMatch(World world, Room[] rooms)
        {
            rooms[0].StartMatch(rooms[0].GetMembers().Select(member => member.Address).ToArray(), new byte[] { 4, 2 });
            var starts = new MatchStart?[rooms.Length];
            world.RunUntil(() => rooms.Select((room, index) =>
                starts[index] ??= room.NextMatch()).ToList().TrueForAll(start => start != null));
            foreach (var (room, start) in rooms.Zip(starts, (room, start) => (room, start!)))
                world.Add(room.Play(world.Config()), start.LocalPlayer);
            return starts!;
        }

        private void Poll()
        {
            Relay.Poll();
            for (int index = 0; index < Rooms.Length && world.Machines.Count == 0; index++)
                Rooms[index].Poll();
        }
    }
}
