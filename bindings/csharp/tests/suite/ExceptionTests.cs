using System;

namespace Rollback.Tests
{
    internal static class ExceptionTests
    {
        public static void OneFromTheSimulationComesOutOfTickWithItsStack()
        {
            using var world = new World();
            var (broken, other) = world.AddPair(config => config.ChecksumInterval = 1);
            world.Run(100);
            broken.Game.BeforeUpdate = _ => Crash();
            var thrown = Expect.Throws<FormatException>(() => world.Run(10), "a bug in the game");
            Expect.Contains(thrown.StackTrace, nameof(Crash));
            Expect.Equal<Exception?>(thrown,
                Expect.Throws<InvalidOperationException>(broken.Tick, "earlier tick").InnerException);

            broken.Session.Dispose();
            world.Machines.Remove(broken);
            world.RunUntil(() => other.HasEnded);
            Expect.True(!other.Saw(EventKind.DesyncDetected));
        }

        public static void TheRuntimesOwnComeOutToo()
        {
            using var world = new World();
            var machine = world.Add(new P2PSession(world.Config(), 1), 0);
            string? nothing = null;
            machine.Game.BeforeUpdate = _ => GC.KeepAlive(nothing!.Length);
            Expect.Throws<NullReferenceException>(() => world.Run(10));
        }

        public static void OneFromAnyMethodOfTheGameComesOutOfTick()
        {
            foreach (string method in new[] { nameof(Game.Save), nameof(Game.Load), nameof(Game.ComputeChecksum) })
            {
                using var world = new World();
                var machine = world.AddPlayer(0, game: new CrashingGame(method));
                world.AddPlayer(1);
                Expect.Throws<FormatException>(() => world.Run(300));
                Expect.True(method == nameof(Game.ComputeChecksum) || machine.Session.EndReason == EndReason.Failed,
                    method);
            }
        }

        public static void OneFromIsValidRefusesTheState()
        {
            using var world = new World();
            world.AddPlayer(0, config => config.StartingPlayer = 0);
            var taker = world.AddPlayer(1, config => config.StartingPlayer = 0, new CrashingGame(nameof(Game.IsValid)));
            Expect.Throws<FormatException>(() => world.Run(300));
            Expect.Equal(0, taker.Game.State.Frame);
        }

        public static void TheMatchSurvivesOneFromAnyOtherCallback()
        {
            using var world = new World();
            string crashIn = "";
            void Visit(string place)
            {
                if (place == crashIn)
                    Crash();
            }
            var socket = world.Own(new MaskingSocket(world.Socket(World.AddressOf(0))));
            socket.BeforeSend = () => Visit("socket");
            var machine = world.AddPlayer(0, socket: socket, change: config =>
            {
                config.Predict = (player, age, guess) => Visit("predict");
                config.Clock = world.Own(new Clock(() =>
                {
                    Visit("clock");
                    return world.Clock.Now;
                }));
            });
            machine.Session.FrameConfirmed += _ => Visit("observer");
            var other = world.Own(new MaskingSocket(world.Socket(World.AddressOf(1))));
            world.AddPlayer(1, config => config.InputDelay = 0, socket: other);
            world.Run(60);
            foreach (string place in new[] { "socket", "predict", "clock", "observer" })
            {
                crashIn = place;
                Expect.Throws<FormatException>(() => world.Run(100));
            }
            crashIn = "";
            world.Finish(300);
        }

        public static void ACallInsideACallbackDoesNotTakeAnEarlierException()
        {
            using var world = new World();
            var (machine, _) = world.AddPair();
            world.Run(100);
            int finishedCalls = 0;
            machine.Game.BeforeUpdate = _ => Crash();
            machine.Session.FrameConfirmed += _ => finishedCalls += machine.Session.CurrentFrame > 0 ? 1 : 0;
            world.Network.Advance(TimeSpan.FromMilliseconds(100));
            Expect.Throws<FormatException>(machine.Tick);
            Expect.True(finishedCalls > 0);
        }

        public static void OneFromASyncTestComesOutOfRun()
        {
            var config = new TinyGame().CreateConfig();
            var plan = new SyncTestPlan { Frames = 50, FailurePath = null };
            Expect.Throws<FormatException>(() =>
                SyncTest.Run(() => new TinyGame { BeforeUpdate = _ => Crash() }, config, plan));
            Expect.Throws<FormatException>(() => SyncTest.Run(() => throw new FormatException(), config, plan));
            Expect.Throws<FormatException>(() =>
                SyncTest.Run(() => new CrashingGame(nameof(Game.Describe)), config, plan));
            Expect.Throws<ArgumentNullException>(() => SyncTest.Run(() => null!, config, plan));
            plan.ConstrainInput = _ => Crash();
            Expect.Throws<FormatException>(() => SyncTest.Run(() => new TinyGame(), config, plan));
        }

        [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
        private static void Crash() => throw new FormatException("a bug in the game");

        private sealed class CrashingGame : TinyGame
        {
            private readonly string method;

            public CrashingGame(string method) => this.method = method;

            public override int Save(Span<byte> buffer) => Unless(nameof(Save), base.Save(buffer));

            public override void Load(ReadOnlySpan<byte> state) => base.Load(state.Slice(Unless(nameof(Load), 0)));

            public override Checksum ComputeChecksum(ReadOnlySpan<byte> state) =>
                Unless(nameof(ComputeChecksum), Checksum.Of(state));

            public override bool IsValid(ReadOnlySpan<byte> state) => Unless(nameof(IsValid), true);

            public override void Describe(ReadOnlySpan<byte> state, StateDescription description) =>
                Unless(nameof(Describe), 0);

            private T Unless<T>(string name, T result) => name == method ? throw new FormatException(name) : result;
        }
    }
}
