using System;
using System.Collections.Generic;
using System.Linq;

namespace Rollback.Tests
{
    internal static unsafe class SessionTests
    {
        public static void AMatchRollsBackAndConfirmsWhatWasPressed()
        {
            using var world = new World();
            var (first, _) = world.AddPair(config => config.NeutralInput = BitConverter.GetBytes(99));
            var confirmed = new List<int>();
            int resimulated = 0, checksums = 0;
            first.Game.BeforeUpdate = frame => resimulated += frame.Resimulating ? 1 : 0;
            first.Session.FrameConfirmed += frame =>
            {
                Expect.True(frame.Number == confirmed.Count && frame.Inputs.Statuses.At(1) == InputStatus.Confirmed);
                confirmed.Add(BitConverter.ToInt32(frame.Inputs[1]));
                checksums += frame.Checksum == Checksum.Of(frame.State) ? 1 : 0;
            };
            world.Finish(299);
            Expect.True(confirmed.Count == 300 && confirmed[0] == 99 && confirmed[12] == TinyGame.InputFor(10, 1) &&
                checksums >= 4);
            var stats = first.Session.Stats;
            Expect.Equal(stats.FramesResimulated, (ulong)resimulated);
            Expect.True(stats.Rollbacks > 0 && stats.RollbacksOfDepth(stats.MaxRollbackDepth) > 0 &&
                stats.Rejected(RejectReason.BadSentinel) == 0);
            Expect.True(Math.Abs(first.Match.GetPeerStats(1).RoundTrip.TotalMilliseconds - 115) < 25);
            Expect.True(first.Match.Protocol == Protocol.Native && first.Match.Majority == Majority.Held &&
                first.Saw(EventKind.Connected));
        }

        public static void SettingsKeepTheirDefaultsAndUnits()
        {
            var config = new Config { StallTimeout = TimeSpan.MaxValue };
            Expect.True(config.Fps == 60 && config.InputDelay == 2 && config.OnDisconnect == OnDisconnect.Halt);
            Expect.True(config.InterruptTimeout == TimeSpan.FromMilliseconds(500) &&
                config.StallTimeout == TimeSpan.MaxValue);
            Expect.Equal(TimeSpan.FromSeconds(30), new RelayServerConfig().MemberTimeout);
        }

        public static void AnotherBuildIsRefusedByName()
        {
            using var world = new World();
            var first = world.AddPlayer(0);
            world.AddPlayer(1, config => config.ContentId = "größer-2");
            world.RunUntil(() => first.HasEnded);
            var refusal = first.Events.Single(next => next.Kind == EventKind.IncompatibleSession);
            Expect.True(first.Session.EndReason == EndReason.Incompatible &&
                refusal.MismatchField == MismatchField.ContentId);
            Expect.True(refusal.RemoteContentId == "größer-2" && refusal.Peer == World.AddressOf(1));
            Expect.Contains(refusal.ToString(), "größer-2");
        }

        public static void AMatchPausesAndWaitsForLoading()
        {
            using var world = new World();
            var (first, second) = world.AddPair(config =>
                (config.Protocol, config.PauseBudget) = (Protocol.Native, TimeSpan.FromMinutes(1)));
            world.Machines.ForEach(machine => machine.Match.WaitAt(50));
            world.Run(150);
            Expect.Equal(50, first.Session.CurrentFrame);
            world.Machines.ForEach(machine => machine.Match.Ready());
            first.Match.SetInputDelay(0, first.Match.RecommendInputDelay()!.Value);
            world.Run(30);
            first.Match.Pause();
            world.Run(120);
            Expect.True(second.Saw(EventKind.Paused) && first.Match.PauseTimeLeft < TimeSpan.FromSeconds(59));
            first.Match.Resume();
            world.Finish(first.Match.ChecksumFrameAfter(200));
        }

        public static void APlayerJoinsLateAndASpectatorWatches()
        {
            using var world = new World();
            void Open(Config config) =>
                (config.HotJoin, config.MaxSpectators, config.CompressStates) = (HotJoin.On, 1, true);
            var players = new[] { Player.Local, Player.Reserved(World.AddressOf(1)) };
            var host = world.Add(new P2PSession(world.Config(Open), players, world.Socket(World.AddressOf(0))), 0);
            world.Run(100);
            world.Add(P2PSession.Join(world.Config(Open), World.PlayersFor(1, 2), world.Socket(World.AddressOf(1))), 1);
            world.RunUntil(() => host.Saw(EventKind.PlayerJoined));
            host.Match.AddSpectator(World.AddressOf(5));
            var show = new SpectatorSession(world.Config(Open), 2, new[] { World.AddressOf(0) },
                world.Socket(World.AddressOf(5)));
            world.Add(show, -1);
            world.Run(100);
            Expect.True(host.Match.SpectatorCount == 1 && show.GetHostStats(World.AddressOf(0)).Connected);
            world.Finish(600);
        }

        public static void AKickedPlayerIsTold()
        {
            using var world = new World();
            var (first, second) = world.AddPair(config => config.OnDisconnect = OnDisconnect.ContinueWithout);
            world.Run(60);
            first.Match.Kick(1);
            world.Run(60);
            Expect.True(second.Session.EndReason == EndReason.Removed && !first.HasEnded);
            first.Match.Leave();
            world.Run(1);
            Expect.Equal(EndReason.Left, first.Session.EndReason);
        }

        public static void AReplayPlaysAndSeeks()
        {
            using var world = new World();
            var (first, _) = world.AddPair();
            var recording = first.Session.Recording;
            recording.Start(new RecordingConfig { Metadata = new byte[] { 1, 2, 3 }, KeyframeInterval = 120 });
            recording.OpenFile(world.PathOf("match.rbk"));
            recording.AddNote(7, new byte[] { 9 });
            world.EachFrame = recording.WriteFile;
            world.Finish(299);
            recording.CloseFile();

            var replay = world.Own(Replay.Open(world.PathOf("match.rbk")));
            Expect.True(replay.Info.FrameCount == 300 && replay.Info.Condition == ReplayCondition.Complete &&
                replay.Problem.Length == 0);
            Expect.True(replay.ContentId == "engines-1" && replay.Metadata.Span.At(2) == 3 &&
                replay.GetNotes().Single().Kind == 7);
            Expect.Equal(TinyGame.InputFor(10, 0), replay.GetInput<int>(12, 0));
            var (frame, state) = replay.GetKeyframes()[^1];
            Expect.True(replay.GetChecksums().Contains((frame, Checksum.Of(state))) && replay.GetRepairs().Count == 0 &&
                replay.GetIncident() == null);
            Expect.Fails(ErrorCode.WrongGame, () => replay.CheckGame(world.Config(), 3));
            Expect.Fails(ErrorCode.FileNotFound, () => Replay.Open(world.PathOf("none.rbk")), "none.rbk");
            Expect.Fails(ErrorCode.NotAReplay, () => Replay.Parse(new byte[100]));

            var game = new TinyGame();
            using var playback = new ReplaySession(world.Config(), 2, replay) { Speed = 10 };
            replay.Dispose();
            for (int tick = 0; tick < 31; tick++)
                playback.Tick(game);
            Expect.True(playback.EndReason == EndReason.Finished && game.Checksum == first.Game.Checksum);
            playback.Seek(100);
            playback.Tick(game);
            playback.Step(-1);
            playback.Tick(game);
            Expect.True(game.State.Frame == 99 && playback.Paused);
        }

        public static void AnEffectStartsOnceThroughRollbacks()
        {
            using var world = new World();
            var (first, _) = world.AddPair();
            using var ledger = new EffectLedger(new EffectConfig { Tolerance = 0 });
            var started = new List<Effect>();
            first.Game.BeforeUpdate = frame =>
            {
                ledger.Begin(frame);
                ledger.Raise(new Cue(1, 2, frame.Number, w: 5));
            };
            world.EachFrame = () =>
            {
                ledger.Settle(first.Session);
                while (ledger.TryTakeEffect(out var effect))
                    started.Add(effect);
            };
            world.Finish(199);
            Expect.True(first.Session.Stats.Rollbacks > 0 && started.Count == 200 && ledger.Dropped == 0);
            Expect.True(started.TrueForAll(effect =>
                effect.Action == EffectAction.Start && effect.Cue.Payload == (effect.Frame, 0, 0, 5)));
        }

        public static void TrackedMemoryRollsBackUnderTheRuntime()
        {
            foreach (var tracking in new[] { WriteTracking.Automatic, WriteTracking.Mprotect, WriteTracking.Comparing,
                WriteTracking.Marks })
            {
                using var world = new World();
                var regions = new TrackedMemory[2];
                for (int slot = 0; slot < 2; slot++)
                {
                    var memory = regions[slot] =
                        world.Own(new TrackedMemory(new TrackedMemoryConfig { Size = 1 << 18, Tracking = tracking }));
                    int block = memory.Allocate(100000);
                    world.AddPlayer(slot, config => config.Memory = memory).Game.BeforeUpdate = frame =>
                    {
                        int offset = block + (frame.Inputs.As<int>().At(0) * 256);
                        memory.Mark(memory.Bytes.Slice(offset, sizeof(int)));
                        memory.At<int>(offset) += frame.Inputs.As<int>().At(1);
                    };
                }
                world.Run(100);
                // The runtime's own signal handler must still get its turn.
                Expect.Throws<NullReferenceException>(() => GC.KeepAlive(world.EachFrame!.Target));
                GC.Collect();
                world.Finish(199);
                Expect.True(regions[0].Bytes.SequenceEqual(regions[1].Bytes) &&
                    world.Machines[0].Session.Stats.Rollbacks > 0, $"{tracking}");
            }
        }

        public static void TheTrackedHeapGivesOffsets()
        {
            var config = new TrackedMemoryConfig { Size = 1 << 16, HeapOffset = 64 };
            using var memory = new TrackedMemory(config);
            int block = memory.Allocate(100);
            memory.At<long>(block) = 42;
            memory.Allocate(1);
            block = memory.Reallocate(block, 5000);
            Expect.True(block >= 64 && memory.At<long>(block) == 42 && memory.HeapUsed > 5000 &&
                memory.Allocate(1 << 17) == -1);
            memory.Free(block);
            Expect.True(memory.HeapUsed < 100);
            Expect.Throws<ArgumentOutOfRangeException>(() => memory.Free(1 << 20));
            Expect.Throws<ArgumentOutOfRangeException>(() => memory.At<long>((1 << 16) - 4));
            memory.Dispose();
            Expect.Throws<ObjectDisposedException>(() => memory.At<byte>(0));
        }
    }
}
