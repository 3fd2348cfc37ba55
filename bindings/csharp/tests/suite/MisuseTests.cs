using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Rollback.Tests
{
    internal static class MisuseTests
    {
        public static void AWrongSizeIsNamed()
        {
            using var world = new World();
            var machine = world.Add(new P2PSession(world.Config(), 1), 0);
            Expect.Fails(ErrorCode.InvalidArgument, () => machine.Session.SetInput(0, (short)1), "Config.InputSize");
            Expect.Fails(ErrorCode.InvalidArgument, () =>
                machine.Session.SetInputBytes(0, default), "Config.InputSize");
            Expect.Fails(ErrorCode.InvalidConfig, () => _ = new P2PSession(new Config(), 2), "Config.InputSize");
            Expect.Throws<ArgumentOutOfRangeException>(() => _ = new Config { MaxStateSize = -1 }, "MaxStateSize");
            Expect.Throws<ArgumentException>(() =>
                _ = new P2PSession(world.Config(config => config.NeutralInput = new byte[1]), 2), "NeutralInput");
            Expect.Throws<ArgumentException>(() => machine.Game.Load(new byte[3]), "TinyState has 20 bytes, not 3");

            var narrow = world.Own(new P2PSession(world.Config(config => config.InputSize = 1), 1));
            Expect.Throws<ArgumentException>(() =>
                narrow.Tick(new TinyGame()), "Int32 has 4 bytes, but Config.InputSize is 1");
            var small = world.Own(new SyncTestSession(world.Config(config => config.MaxStateSize = 8), 1));
            Expect.Fails(ErrorCode.StateTooLarge, () => small.Tick(new TinyGame()), "Config.MaxStateSize");
            var negative = world.Own(new SyncTestSession(world.Config(), 1));
            Expect.Throws<InvalidOperationException>(() =>
                negative.Tick(new NegativeSizeGame()), "Game.Save returned -5");
        }

        public static void AWrongArgumentIsNamed()
        {
            using var world = new World();
            var (machine, _) = world.AddPair();
            Expect.Fails(ErrorCode.InvalidArgument, () => machine.Session.SetInput(1, 0), "player");
            Expect.Fails(ErrorCode.InvalidAddress, () => Address.Parse("nowhere"), "nowhere");
            Expect.Fails(ErrorCode.InvalidKey, () => Identity.Parse("rbsecret1-00"));
            Expect.Throws<RollbackException>(() =>
                _ = new P2PSession(world.Config(config => config.Protocol = (Protocol)99), 2), "99");
            Expect.Throws<ArgumentException>(() => Replay.Open("a\0b"), "NUL");
            Expect.Throws<ArgumentNullException>(() => machine.Session.Tick(null!), "game");
            var custom = world.Own(new MaskingSocket(world.Socket(new Address(9))));
            Expect.Throws<InvalidOperationException>(custom.DeliverAtTheWrongTime, "only from OnReceive");
        }

        public static void EveryMemberOfADisposedObjectThrowsOrIsHarmless()
        {
            using var world = new World();
            var objects = OneOfEach(world);
            world.Dispose();
            int refused = 0;
            foreach (var target in objects)
            {
                (target as IDisposable)?.Dispose();
                refused += CallEverything(target).Count(exception => exception is ObjectDisposedException);
            }
            Expect.True(refused > 100, $"Only {refused} refused.");
            Expect.Throws<ObjectDisposedException>(world.Machines[0].Tick, nameof(P2PSession));
            Expect.Throws<ObjectDisposedException>(() => _ = new P2PSession(world.Config(), 2), nameof(Clock));
        }

        public static void EveryMemberSurvivesNullsAndZeros()
        {
            using var world = new World();
            var thrown = OneOfEach(world).SelectMany(CallEverything).ToList();
            Expect.True(thrown.Count > 30);
        }

        public static void ACallbackCannotRunItsOwnSession()
        {
            using var world = new World();
            var socket = world.Socket(World.AddressOf(0));
            var machine = world.AddPlayer(0, socket: socket);
            world.AddPlayer(1);
            machine.Game.BeforeUpdate = _ =>
            {
                Expect.Throws<InvalidOperationException>(machine.Tick, "callback");
                Expect.Throws<InvalidOperationException>(machine.Session.Poll, "callback");
                Expect.Throws<InvalidOperationException>(socket.Poll, "callback");
            };
            world.Finish(30);
        }

        public static void ACallbackMayDisposeOfEverything()
        {
            using var world = new World();
            var (machine, _) = world.AddPair();
            world.Run(100);
            machine.Game.BeforeUpdate = _ => world.Dispose();
            Expect.Throws<ObjectDisposedException>(() => world.Run(10));
        }

        public static void WhatASessionUsesMayBeDisposedFirst()
        {
            using var world = new World();
            for (int slot = 0; slot < 2; slot++)
            {
                using var socket = world.Network.CreateSocket(World.AddressOf(slot));
                using var clock = new Clock(() => world.Clock.Now);
                world.AddPlayer(slot, config =>
                    config.Clock = clock, socket: new MaskingSocket(new ImpairedSocket(socket, clock: clock)));
            }
            world.EachFrame = () => Collect(when: world.Machines[0].Session.CurrentFrame == 20);
            world.Finish(100);
        }

        public static void AForgottenSessionIsCollectedOnlyWithItsSocket()
        {
            using var kept = new UdpSocket(Address.Parse("127.0.0.1:0"));
            WeakReference? onKept = null, onForgotten = null;
            Address forgottenPort = default;
            OnAnotherThread(() =>
            {
                var forgotten = new UdpSocket(Address.Parse("127.0.0.1:0"));
                (onKept, onForgotten, forgottenPort) = (Forget(kept), Forget(forgotten), forgotten.LocalAddress);
            });
            Collect();
            Expect.True(onKept!.IsAlive && !onForgotten!.IsAlive);
            new UdpSocket(forgottenPort).Dispose(); // It is free again.
        }

        public static void ThreadsTakeTurns()
        {
            using var world = new World();
            var machine = world.Add(new SyncTestSession(world.Config(), 1), 0);
            void Play()
            {
                for (int frame = 0; frame < 2000; frame++)
                    machine.Session.Tick(machine.Game);
            }
            var other = new Thread(Play);
            other.Start();
            Play();
            other.Join();
            Expect.Equal(4000, machine.Game.State.Frame);
        }

        private static object[] OneOfEach(World world)
        {
            var lobby = new Lobby(world);
            var start = Lobby.StartMatch(world, lobby.Rooms)[0];
            var first = world.Machines[0];
            var terms = new WitnessConfig { Keys = { lobby.Identities[0].PublicKey, lobby.Identities[1].PublicKey } };
            var witness = world.Own(new Witness(terms, lobby.Identities[0], world.Config(), start.Players, first.Match,
                first.Game, lobby.Rooms[0]));
            world.Run(200);
            var replay = world.Own(Replay.Parse(first.DrainReplay()));
            int sockets = 0;
            NonBlockingSocket Socket() => world.Socket(Address.Parse($"10.0.1.{++sockets}:1"));
            LanConfig Lan() => new LanConfig { Game = "tiny", Socket = Socket() };
            IDisposable[] others =
            {
                new SpectatorSession(world.Config(), 2, new[] { new Address(1) }, Socket()),
                new SyncTestSession(world.Config(), 2),
                new ReplaySession(world.Config(), 2, replay),
                new EnvelopeSocket(new EnvelopeConfig(), Socket()),
                new ChannelSocket(Socket()),
                new ImpairedSocket(Socket()),
                new MaskingSocket(Socket()),
                new RelaySocket(new RelayConfig { Relay = Lobby.RelayAddress, Room = 1 }, Socket()),
                new UdpSocket(Address.Parse("127.0.0.1:0")),
                new StreamSocket(),
                new StreamDecoder(10),
                new LanHost(Lan()),
                new LanBrowser(Lan()),
                new LanAnnouncer(Lan()),
                new EffectLedger(),
                new FrameLimiter(),
                new TrackedMemory(new TrackedMemoryConfig { Size = 4096, Tracking = WriteTracking.Comparing }),
            };
            object[] owned = { witness, first.Session.Recording, first.Session, replay, lobby.Rooms[0], lobby.Relay,
                world.Network, world.Clock };
            return owned.Concat(others.Select(world.Own)).ToArray();
        }

        /// <summary>
        /// Calls each public method that reflection can, with default arguments, and gives what was thrown.
        /// </summary>
        private static Exception[] CallEverything(object target) => target.GetType().GetMethods()
            .Where(method => !method.IsStatic && !method.IsGenericMethod && method.Name != nameof(IDisposable.Dispose))
            .Where(method => !method.ReturnType.IsByRefLike &&
                method.GetParameters().All(parameter => !parameter.ParameterType.IsByRefLike))
            .Select(method =>
            {
                try
                {
                    (method.Invoke(target, new object?[method.GetParameters().Length]) as IDisposable)?.Dispose();
                    return null;
                }
                catch (TargetInvocationException failure)
                {
                    var cause = failure.InnerException;
                    Expect.True(cause is RollbackException || cause is ArgumentException ||
                        cause is ObjectDisposedException, $"{method}: {cause}");
                    return cause;
                }
            })
            .OfType<Exception>().ToArray();

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static WeakReference Forget(UdpSocket socket)
        {
            var game = new TinyGame();
            var session = new P2PSession(game.CreateConfig(), World.PlayersFor(0, 2), socket);
            game.BeforeUpdate = _ => GC.KeepAlive(session);
            session.Tick(game);
            return new WeakReference(session);
        }

        // Mono takes any old value on a live stack for a reference.
        private static void OnAnotherThread(ThreadStart action)
        {
            var thread = new Thread(action);
            thread.Start();
            thread.Join();
        }

        private static void Collect(bool when = true)
        {
            for (int pass = 0; when && pass < 3; pass++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }

        private sealed class NegativeSizeGame : TinyGame
        {
            public override int Save(Span<byte> buffer) => -5;
        }
    }
}
