using System;
using System.Runtime.InteropServices;

namespace Rollback.Tests
{
    /// <summary>The workload of tests/engines/cost.cpp, with the same output.</summary>
    internal static unsafe class FrameCost
    {
        private const int Rounds = 20;
        private const int Ticks = 10000;

        public static int Measure()
        {
            using var world = new World(loss: 0);
            for (int slot = 0; slot < TinyGame.Players; slot++)
            {
                var players = World.PlayersFor(slot, TinyGame.Players);
                world.Add(new P2PSession(world.Config(config => config.Seed = (ulong)slot + 1), players,
                    world.Socket(World.AddressOf(slot))), slot);
            }
            long least = long.MaxValue;
            for (int round = 0; round < Rounds; round++)
            {
                long start = ThreadTime();
                world.Run(Ticks);
                least = Math.Min(least, ThreadTime() - start);
            }
            var first = world.Machines[0];
            Console.WriteLine($"{least / Ticks / TinyGame.Players} ns a frame; " +
                $"{first.Session.Stats.FramesResimulated} frames were run again, and the mix is {first.Game.State.Mix}");
            return 0;
        }

        private static long ThreadTime()
        {
            const int ThreadCpuClock = 3;
            long* time = stackalloc long[2];
            Expect.Equal(0, clock_gettime(ThreadCpuClock, time));
            return (time[0] * 1000000000) + time[1];
        }

        [DllImport("libc")]
        private static extern int clock_gettime(int clock, long* time);
    }
}
