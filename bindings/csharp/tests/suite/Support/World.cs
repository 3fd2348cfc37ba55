using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Rollback.Tests
{
    internal sealed class Machine
    {
        public Machine(Session session, TinyGame game, int slot) => (Session, Game, Slot) = (session, game, slot);

        public Session Session { get; }
        public P2PSession Match => (P2PSession)Session;
        public TinyGame Game { get; }
        public int Slot { get; }
        public List<SessionEvent> Events { get; } = new List<SessionEvent>(256);
        public bool HasEnded => Session.EndReason != EndReason.None;

        public void Tick()
        {
            if (Slot >= 0)
                Session.SetInput(Slot, TinyGame.InputFor(Session.CurrentFrame, Slot));
            Session.Tick(Game);
            while (Session.TryTakeEvent(out var next))
                Events.Add(next);
        }

        public bool Saw(EventKind kind) => Events.Exists(next => next.Kind == kind);

        public byte[] DrainReplay()
        {
            var bytes = new byte[1 << 20];
            int size = 0;
            for (int more; (more = Session.Recording.Drain(bytes.AsSpan(size))) > 0;)
                size += more;
            return bytes[..size];
        }
    }

    /// <summary>Machines on a simulated network, with 100 ms round trips, 3% loss and virtual time.</summary>
    internal sealed class World : IDisposable
    {
        public static readonly TimeSpan FrameTime = new TimeSpan(TimeSpan.TicksPerSecond / 60);

        private readonly List<IDisposable> owned = new List<IDisposable>();
        private readonly string folder = Path.Combine(Path.GetTempPath(), "rollback-é-" + Guid.NewGuid());

        public World(double loss = 0.03)
        {
            Network = Own(new SimulatedNetwork());
            Clock = Own(Network.CreateClock());
            Network.SetConditions(new LinkConditions { Delay = TimeSpan.FromMilliseconds(50), Loss = loss });
        }

        public SimulatedNetwork Network { get; }
        public Clock Clock { get; }
        public List<Machine> Machines { get; } = new List<Machine>();
        public Action? EachFrame { get; set; }

        public static Address AddressOf(int slot) => new Address((ulong)slot + 1);

        public static Player[] PlayersFor(int slot, int count) =>
            Enumerable.Range(0, count).Select(other =>
                other == slot ? Player.Local : Player.Remote(AddressOf(other))).ToArray();

        public T Own<T>(T item) where T : IDisposable
        {
            owned.Add(item);
            return item;
        }

        public string PathOf(string file) => Path.Combine(Directory.CreateDirectory(folder).FullName, file);

        public NonBlockingSocket Socket(Address address) => Own(Network.CreateSocket(address));

        public Config Config(Action<Config>? change = null)
        {
            var config = new TinyGame().CreateConfig();
            (config.Clock, config.Seed) = (Clock, (ulong)owned.Count);
            change?.Invoke(config);
            return config;
        }

        public Machine Add(Session session, int slot, TinyGame? game = null)
        {
            Machines.Add(new Machine(Own(session), game ?? new TinyGame(), slot));
            return Machines[^1];
        }

        public Machine AddPlayer(int slot, Action<Config>? change = null, TinyGame? game = null,
            NonBlockingSocket? socket = null) =>
            Add(new P2PSession(Config(change), PlayersFor(slot, 2), socket ?? Socket(AddressOf(slot))), slot, game);

        public (Machine, Machine) AddPair(Action<Config>? change = null) =>
            (AddPlayer(0, change), AddPlayer(1, change));

        public void Run(int frames)
        {
            for (int frame = 0; frame < frames; frame++)
            {
                foreach (var machine in Machines)
                    machine.Tick();
                EachFrame?.Invoke();
                Network.Advance(FrameTime);
            }
        }

        public void RunUntil(Func<bool> done)
        {
            for (int frame = 0; !done(); frame++)
            {
                Expect.True(frame < 3000, "It never happened.");
                Run(1);
            }
        }

        /// <summary>Plays to frame <paramref name="last"/>, and expects the same state everywhere.</summary>
        public void Finish(int last)
        {
            foreach (var machine in Machines)
                (machine.Session as P2PSession)?.Finish(last);
            RunUntil(() => Machines.TrueForAll(machine => machine.HasEnded));
            foreach (var machine in Machines)
            {
                Expect.Equal(EndReason.Finished, machine.Session.EndReason);
                Expect.Equal(last + 1, machine.Game.State.Frame);
                Expect.Equal(Machines[0].Game.Checksum, machine.Game.Checksum);
            }
        }

        public void Dispose()
        {
            owned.ForEach(item => item.Dispose());
            if (Directory.Exists(folder))
                Directory.Delete(folder, recursive: true);
        }
    }
}
