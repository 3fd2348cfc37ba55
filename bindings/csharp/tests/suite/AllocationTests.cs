using System;

namespace Rollback.Tests
{
    internal static class AllocationTests
    {
        public static void TheMeasureSeesOneSmallObject() =>
            Expect.True(Expect.BytesAllocatedBy(() => GC.KeepAlive(new byte[1])) > 0);

        public static void AFrameWithEveryCallbackAllocatesNothing()
        {
            using var world = new World();
            var ledger = world.Own(new EffectLedger());
            int guesses = 0, confirmed = 0, effects = 0;
            for (int slot = 0; slot < 2; slot++)
            {
                world.AddPlayer(slot, socket: world.Own(new MaskingSocket(world.Socket(World.AddressOf(slot)))),
                    change: config =>
                {
                    config.Clock = world.Own(new Clock(() => world.Clock.Now));
                    config.Predict = (player, age, guess) => guesses++;
                    config.Merge = (player, earlier, later) => { };
                });
            }
            var first = world.Machines[0];
            var buffer = new byte[4096];
            first.Session.Recording.Start();
            first.Session.FrameConfirmed += frame => confirmed += frame.Inputs.As<int>().Length;
            first.Game.BeforeUpdate = frame =>
            {
                ledger.Begin(frame);
                ledger.Raise(new Cue(frame.Number, 0));
            };
            world.EachFrame = () =>
            {
                ledger.Settle(first.Session);
                while (ledger.TryTakeEffect(out _))
                    effects++;
                first.Session.Poll();
                first.Session.TicksDue(out _);
                first.Session.Recording.Drain(buffer);
                _ = (first.Session.Stats, first.Session.Progress, first.Session.FramePeriod,
                    first.Match.GetPeerStats(1));
            };
            ExpectNoAllocation(world);
            Expect.True(first.Session.Stats.Rollbacks > 50 && guesses > 500 && confirmed > 1000 && effects > 500);
        }

        public static void AFrameInARoomWithMessagesAllocatesNothing()
        {
            using var world = new World();
            var rooms = new Lobby(world).Rooms;
            Lobby.StartMatch(world, rooms);
            int received = 0;
            world.EachFrame += () =>
            {
                rooms[0].TrySend(rooms[1].LocalAddress, 1, stackalloc byte[8]);
                while (rooms[1].TryReceive(out _))
                    received++;
            };
            ExpectNoAllocation(world);
            Expect.True(received > 500);
        }

        public static void AFrameOfTheOtherKindsOfSessionAllocatesNothing()
        {
            using var world = new World();
            var (host, _) = world.AddPair(config => config.MaxSpectators = 1);
            host.Session.Recording.Start();
            host.Match.AddSpectator(World.AddressOf(5));
            var spectator = world.Add(new SpectatorSession(world.Config(), 2, new[] { World.AddressOf(0) },
                world.Socket(World.AddressOf(5))), -1);
            var syncTest = world.Add(new SyncTestSession(world.Config(), 2), 0);
            world.Run(1000);
            var playback =
                world.Add(new ReplaySession(world.Config(), 2, world.Own(Replay.Parse(host.DrainReplay()))), -1);
            ExpectNoAllocation(world);
            Expect.True(spectator.Game.State.Frame > 1500 && syncTest.Game.State.Frame > 1500 &&
                playback.Game.State.Frame > 700);
        }

        // The first call of a method may allocate, as the runtime compiles it.
        private static void ExpectNoAllocation(World world)
        {
            world.Run(200);
            Expect.Equal(0, Expect.BytesAllocatedBy(() => world.Run(600)));
        }
    }
}
