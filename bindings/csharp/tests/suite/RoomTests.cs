using System;
using System.Linq;

namespace Rollback.Tests
{
    internal static class RoomTests
    {
        public static void AnInviteLeadsToAMatchAndARematch()
        {
            using var world = new World();
            var lobby = new Lobby(world);
            Expect.True(lobby.Rooms[1].GetMembers().Select(member =>
                member.PublicKey).SequenceEqual(lobby.Identities.Select(one => one.PublicKey)));
            for (int number = 1; number <= 2; number++)
            {
                var starts = Lobby.StartMatch(world, lobby.Rooms);
                Expect.True(starts[1].Number == number && starts[1].LocalPlayer == 1 &&
                    starts[1].Seed == starts[0].Seed);
                Expect.True(starts[1].Settings.Span.At(1) == 2 &&
                    starts[1].Players.At(0).Address == lobby.Rooms[0].LocalAddress);
                world.Finish(100);
                world.Machines.ForEach(machine => machine.Session.Dispose());
                world.Machines.Clear();
                lobby.Rooms[0].EndMatch();
            }
            Expect.True(lobby.Relay.Stats.Forwarded > 200);
            lobby.Rooms[0].RemoveMember(lobby.Rooms[1].LocalAddress);
            Expect.Fails(ErrorCode.RoomGone, () => world.RunUntil(() => !lobby.Rooms[1].HasEntered()));
        }

        public static void AThirdMemberWatchesButAnotherBuildIsRefused()
        {
            using var world = new World();
            var lobby = new Lobby(world);
            string invite = lobby.Rooms[0].ExportInvite();
            Expect.True(Invite.GetRelay(invite) == Lobby.RelayAddress &&
                Invite.HasHost(invite, lobby.Identities[0].PublicKey));
            Expect.True(lobby.Rooms[0].IsHost && !lobby.Rooms[1].IsHost &&
                !Invite.HasHost(invite, lobby.Identities[1].PublicKey));
            Room Enter(string build)
            {
                var settings = Lobby.Settings(world);
                settings.Build = build;
                return world.Own(Room.Join(settings, Identity.Generate(), invite,
                    world.Socket(Address.Parse($"10.0.2.{build}:1"))));
            }
            void Await(Room room, Func<bool> done) => world.RunUntil(() =>
            {
                room.Poll();
                return done();
            });
            var stranger = Enter("2");
            Expect.Throws<RollbackException>(() => Await(stranger, stranger.HasEntered), "build");
            Expect.Contains(lobby.Rooms[0].NextRefusal()?.Message, "build");

            Expect.True(Lobby.StartMatch(world, lobby.Rooms)[1].SeedIsFair);
            var watcher = Enter("1");
            Await(watcher, () => watcher.NextMatch()?.LocalPlayer == -1);
            Expect.Fails(ErrorCode.RoomFull, watcher.TakeSlot);
            world.Add(watcher.Spectate(world.Config()), -1);
            world.Finish(400);
        }

        public static void ARelayWithAKeyAsksForTickets()
        {
            using var world = new World();
            byte[] key = Enumerable.Range(1, 32).Select(number => (byte)number).ToArray();
            var relay = world.Own(new RelayServer(world.Socket(Lobby.RelayAddress),
                new RelayServerConfig { TicketKey = key, Clock = world.Clock }));
            RelaySocket Enter(string address, string? ticket)
            {
                var config = new RelayConfig
                {
                    Relay = Lobby.RelayAddress,
                    Room = 5,
                    Create = true,
                    Clock = world.Clock,
                    Ticket = ticket
                };
                var socket = world.Own(new RelaySocket(config, world.Socket(Address.Parse(address))));
                world.EachFrame = () => relay.Poll();
                world.EachFrame += socket.Poll;
                world.RunUntil(socket.HasEntered);
                return socket;
            }
            Expect.Throws<RollbackException>(() => Enter("10.0.0.1:1", null), "ticket");
            Expect.Equal(RelaySocket.Creator,
                Enter("10.0.0.2:1", RelayServer.IssueTicket(key, 1, DateTimeOffset.UtcNow.AddHours(1))).LocalAddress);
        }

        public static void ALanRoomIsFoundAndPlayedIn()
        {
            using var world = new World();
            var host = world.Own(new LanHost(Lan(world, "10.0.0.1:7000"), 7000));
            var browser = world.Own(new LanBrowser(Lan(world, Broadcast)));
            RoomConfig Settings() => new RoomConfig { Channel = { Clock = world.Clock } };
            var hosted = world.Own(host.OpenRoom(Settings(), Identity.Generate()));
            world.EachFrame = () =>
            {
                hosted.Poll();
                host.Announce(hosted, "Zoë's room", LanAccess.Open);
                browser.Poll();
            };
            world.RunUntil(() => browser.GetRooms().Count == 1);
            var found = browser.GetRooms()[0];
            Expect.True(found.Name == "Zoë's room" && found.Game == "tiny" && found.Players == 1 &&
                found.MaxPlayers == 2);

            var guest = world.Own(browser.Join(found, Settings(), Identity.Generate(),
                world.Socket(Address.Parse("10.0.0.2:1"))));
            world.EachFrame += guest.Poll;
            world.RunUntil(guest.HasEntered);
            Lobby.StartMatch(world, new[] { hosted, guest });
            world.EachFrame = null;
            world.Finish(100);
        }

        public static void ABareBeaconIsListedUntilItIsWithdrawn()
        {
            using var world = new World(loss: 0);
            var announcer = world.Own(new LanAnnouncer(Lan(world, "10.0.0.1:1")));
            var browser = world.Own(new LanBrowser(Lan(world, Broadcast)));
            world.EachFrame = browser.Poll;
            announcer.Announce(new LanBeacon
            {
                Name = "mine",
                Version = "2",
                Invite = "knock",
                MaxPlayers = 4,
                Port = 9
            });
            world.Run(10);
            var found = browser.GetRooms().Single();
            Expect.True(found.Version == "2" && found.Invite == "knock" &&
                found.Address == Address.Parse("10.0.0.1:9"));
            announcer.Withdraw();
            world.Run(10);
            Expect.True(browser.GetRooms().Count == 0 && browser.Stats.Beacons > 0);
        }

        public static void ASignedRecordConvincesAVerifier()
        {
            using var world = new World();
            var lobby = new Lobby(world);
            var starts = Lobby.StartMatch(world, lobby.Rooms);
            string[] keys = lobby.Identities.Select(identity => identity.PublicKey).ToArray();
            int sharedParts = 0;
            ReadOnlySpan<byte> Shared(ReadOnlySpan<byte> state)
            {
                sharedParts++;
                return state.Slice(0, 16);
            }
            var witnesses = world.Machines.Select(machine => world.Own(new Witness(
                new WitnessConfig { MatchId = 77, Keys = { keys[0], keys[1] }, SharedPart = Shared },
                    lobby.Identities[machine.Slot], world.Config(),
                starts[machine.Slot].Players, machine.Match, machine.Game, lobby.Rooms[machine.Slot]))).ToArray();
            var signed = new bool[2];
            world.EachFrame += () => world.Machines.ForEach(machine =>
            {
                var witness = witnesses[machine.Slot];
                while (lobby.Rooms[machine.Slot].TryReceive(out var message))
                    Expect.True(witness.Take(message));
                if (machine.HasEnded && !signed[machine.Slot])
                    witness.SignEnd(machine.Game, 299);
                signed[machine.Slot] = machine.HasEnded;
                witness.Update();
                Expect.True(!witness.TryTakeFinding(out var finding), finding.ToString());
            });
            world.Finish(299);
            world.RunUntil(() => witnesses.All(witness => !witness.AwaitsOthers));

            using var replay = Replay.Parse(world.Machines[0].DrainReplay());
            var judged = new TinyGame();
            var known = new VerifyConfig
            {
                Keys = { keys[0], keys[1] },
                MatchId = 77,
                Game = judged,
                Config = world.Config(),
                SharedPart = Shared
            };
            var verdict = Verdict.Of(replay, known);
            Expect.True(verdict.Finished && verdict.VouchedFrames == 300 && verdict.SignedFrames[1] == 300 &&
                verdict.Findings.Count == 0);
            Expect.True(judged.Checksum == world.Machines[0].Game.Checksum && sharedParts > 10);

            (known.MatchId, known.Game) = (78, new TinyGame());
            var wrong = Verdict.Of(replay, known).Findings[0];
            Expect.True(wrong.Kind == FindingKind.OtherMatch && wrong.ToString().Length > 10);
        }

        private static string Broadcast => $"255.255.255.255:{new LanConfig().BeaconPort}";

        private static LanConfig Lan(World world, string address) =>
            new LanConfig { Game = "tiny", Clock = world.Clock, Socket = world.Socket(Address.Parse(address)) };
    }
}
