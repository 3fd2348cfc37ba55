using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;

namespace Rollback.Tests
{
    internal static unsafe class DesyncTests
    {
        private enum Stance : short
        {
            Standing,
        }

        public static void ADeterministicGamePasses()
        {
            int frames = 0;
            var report = SyncTest.Run(() =>
                new TinyGame { BeforeUpdate = _ => frames++ }, new TinyGame().CreateConfig(),
                new SyncTestPlan { Frames = 100, PlayerCount = 3 });
            Expect.True(report.Passed && frames > 800, report.ToString());
        }

        public static void TheSyncTestNamesTheField()
        {
            using var world = new World();
            var plan = new SyncTestPlan
            {
                Frames = 100,
                FailurePath = world.PathOf("failure.rbk"),
                ConstrainInput = input => input[0] &= 1
            };
            var report = SyncTest.Run(() => new LeakyGame(), new LeakyGame().CreateConfig(), plan);
            Expect.True(!report.Passed && File.Exists(report.ReplayPath) &&
                report.Inputs.Length == 2 * report.FrameCount);
            Expect.Equal("Second.Combo[2]", report.Differences.Single().Name);
            Expect.Contains(report.ToString(), "Second.Combo[2]");

            plan.IgnoredFields.Add("Second.Combo");
            Expect.True(SyncTest.Run(() => new LeakyGame(), new LeakyGame().CreateConfig(), plan).Passed);
            plan.IgnoredFields.Clear();
            plan.Ignored.Add((report.Ranges.Single().Offset, 4));
            Expect.True(SyncTest.Run(() => new LeakyGame(), new LeakyGame().CreateConfig(), plan).Passed);
        }

        public static void ASyncTestSessionNamesItToo()
        {
            var game = new LeakyGame();
            using var session =
                new SyncTestSession(game.CreateConfig(), 2, new SyncTestConfig { Twin = new LeakyGame() });
            Expect.True(session.GetFailure(game) == null);
            for (int frame = 0; frame < 30; frame++)
                session.Tick(game);
            Expect.Equal(EndReason.Desynced, session.EndReason);
            Expect.Equal("Second.Combo[2]", session.GetFailure(game)!.Differences.Single().Name);
        }

        public static void IncidentFilesNameTheFieldThatDiffered()
        {
            using var world = new World();
            var (first, second) = world.AddPair();
            world.Machines.ForEach(machine => machine.Session.Recording.Start());
            second.Game.State.Position[2] = 77;
            world.RunUntil(() => first.Saw(EventKind.DesyncDetected) && second.Saw(EventKind.DesyncDetected));
            var states = world.Machines.Select(machine =>
            {
                machine.Session.Recording.WriteIncident(machine.Game, world.PathOf("incident.rbk"), replace: true);
                var incident = world.Own(Replay.Open(world.PathOf("incident.rbk"))).GetIncident()!;
                Expect.True(incident.LocalChecksum != incident.RemoteChecksum && incident.Player == 1 - machine.Slot);
                return incident.States.Single(state => state.Frame == incident.Frame);
            }).ToArray();
            var differences = StateDifference.Between(states[0].State.Span, states[0].Description, states[1].State.Span,
                states[1].Description);
            Expect.Equal("Position[2]: 0 and 77", differences.Single().ToString());
        }

        public static void EachNameLeadsToItsOwnBytes()
        {
            var state = new Arena
            {
                Paused = true,
                Mark = 'x',
                Second = { Speed = 1.5f, Stance = (Stance)(-3), Health = 9 },
                Time = long.MinValue
            };
            state.First.Combo[1] = 4;
            Expect.Equal("Time: 0 and -9223372036854775808|First.Combo[1]: 0 and 4|Second.Speed: 0 and 1.5|" +
                "Second.Stance: 0 and -3|Second.Health: 0 and 9|Mark: 0 and 120|Paused: 0 and 1", Changes(state));
            Expect.Equal("B: 0 and 5", Changes(new Packed { B = 5 }));
            Expect.Equal("High: 0 and 5", Changes(new Overlaid { High = 5 }));
            Expect.Equal("State: 0 and 5", Changes(5));
#if NET8_0_OR_GREATER
            var row = default(Row);
            ((Packed*)&row)[2].B = 5;
            Expect.Equal("[2].B: 0 and 5", Changes(row));
#endif
        }

        public static void PaddingIsRefusedAndLocated()
        {
            Expect.Throws<ArgumentException>(() =>
                Changes(new Gapped { A = 1, B = 2 }), "Gapped has padding bytes before B");
            Expect.Throws<ArgumentException>(() => Changes(new Tailed { A = 1, B = 2 }), "at the end");
            Expect.Throws<ArgumentException>(() => Changes(DateTimeOffset.MinValue), "DateTimeOffset");
            using var session = new P2PSession(new Config { InputSize = 8, MaxStateSize = 1 }, 1);
            Expect.Throws<ArgumentException>(() => session.SetInput(0, default(Gapped)), "padding");
        }

        private static string Changes<T>(T state) where T : unmanaged
        {
            var description = new StateDescription();
            description.Add<T>("", 0);
            return string.Join("|", StateDifference.Between(new byte[sizeof(T)], description,
                new Span<byte>(&state, sizeof(T)), description));
        }

        private struct Fighter
        {
            public float Speed;
            public fixed int Combo[3];
            public Stance Stance;

            public ushort Health { get; set; }
        }

        private struct Arena
        {
            public long Time;
            public Fighter First;
            public Fighter Second;
            public char Mark;
            public bool Paused;
            public fixed byte Spare[5];
        }

        private struct Gapped
        {
            public byte A;
            public int B;
        }

        private struct Tailed
        {
            public int A;
            public byte B;
        }

        [StructLayout(LayoutKind.Sequential, Pack = 1)]
        private struct Packed
        {
            public byte A;
            public int B;
        }

#if NET8_0_OR_GREATER
        [System.Runtime.CompilerServices.InlineArray(3)]
        private struct Row
        {
            public Packed Element;
        }
#endif

        [StructLayout(LayoutKind.Explicit)]
        private struct Overlaid
        {
            [FieldOffset(2)]
            public short High;

            [FieldOffset(0)]
            public short Low;
        }

        /// <summary>It keeps a counter outside its state.</summary>
        private sealed class LeakyGame : PlainGame<Arena, byte>
        {
            private int updates;

            protected override void Update(ReadOnlySpan<byte> inputs, FrameStep frame)
            {
                State.Time += inputs.At(0);
                State.Second.Combo[2] = ++updates;
            }
        }
    }
}
