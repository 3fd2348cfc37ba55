using System;
using System.Globalization;
using System.Threading;

namespace Rollback.Tests
{
    /// <summary>The C# machine of the match in tests/engines/README.md.</summary>
    internal static class EnginesPlayer
    {
        public static int Play(string[] arguments)
        {
            string Option(string name) => arguments[Array.IndexOf(arguments, name) + 1];
            int Number(string name) => int.Parse(Option(name), CultureInfo.InvariantCulture);

            using var udp = new UdpSocket(Address.Parse("127.0.0.1:0"));
            using var link = new ImpairedSocket(udp);
            link.SetConditions(new LinkConditions
            {
                Delay = TimeSpan.FromMilliseconds(40),
                Loss = Number("--loss") / 100.0
            });
            using var room = Room.Join(new RoomConfig { Relay = Address.Parse(Option("--relay")) }, Identity.Generate(),
                Option("--invite"), link);
            MatchStart? start = null;
            while (start == null)
            {
                Thread.Sleep(5);
                room.Poll();
                start = room.HasEntered() ? room.NextMatch() : null;
            }

            var game = new TinyGame();
            using var session = new P2PSession(game.CreateConfig(), start.Players, room);
            using var limiter = new FrameLimiter();
            var machine = new Machine(session, game, start.LocalPlayer);
            session.Finish(Number("--frames") - 1);
            while (!machine.HasEnded)
            {
                machine.Tick();
                limiter.Wait(session.FramePeriod);
            }
            machine.Events.ForEach(next => Console.WriteLine(next.ToLogString()));
            Console.WriteLine($"rollbacks: {session.Stats.Rollbacks}");
            Console.WriteLine($"final state: {game}\nfinal checksum: {game.Checksum}");
            return session.EndReason == EndReason.Finished && !machine.Saw(EventKind.DesyncDetected) ? 0 : 1;
        }
    }
}
