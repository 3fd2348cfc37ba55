using System;
using System.Collections.Generic;
using System.Reflection;
using Rollback.Unity;

namespace Rollback.Tests
{
    internal static class Program
    {
        private static int Main() => TestRunner.Run("");
    }

    internal static class SessionRunnerTests
    {
        public static void AFastDisplayStillPlaysSixtyFramesASecond()
        {
            using var scene = new Scene();
            var ends = new List<EndReason>();
            int afterTicks = 0;
            scene.Runner.BeforeTick += session => session.SetInput(0, 7);
            scene.Runner.AfterTick += _ => afterTicks++;
            scene.Runner.Ended += ends.Add;
            scene.Session.Finish(89);
            scene.Show(refreshes: 144);
            Expect.True(Math.Abs(scene.Game.State.Frame - 60) <= 1 && afterTicks == scene.Game.State.Frame);
            Expect.True(UnityEngine.Application.runInBackground);
            scene.Show(refreshes: 144);
            Expect.Equal(90, scene.Game.State.Frame);
            Expect.Equal("Finished", string.Join(",", ends));
        }

        public static void AnExceptionStopsTheSessionAndReachesUnity()
        {
            using var scene = new Scene();
            scene.Game.BeforeUpdate = _ => throw new FormatException("a script error");
            Expect.Throws<FormatException>(() => scene.Show(refreshes: 10), "a script error");
            Expect.True(scene.Runner.Session == null);
            scene.Show(refreshes: 10);
        }

        public static void AHandlerMayStopTheSession()
        {
            using var scene = new Scene();
            scene.Runner.AfterTick += _ => scene.Runner.Stop();
            scene.Show(refreshes: 10);
            Expect.Equal(1, scene.Game.State.Frame);
        }

        public static void DestroyingTheComponentDisposesOfTheSession()
        {
            using var scene = new Scene();
            scene.Message("OnDestroy")();
            Expect.Throws<ObjectDisposedException>(scene.Session.Poll);
        }

        public static void UpdateAllocatesNothing()
        {
            using var scene = new Scene();
            scene.Runner.BeforeTick += session => session.SetInput(0, 7);
            scene.Show(refreshes: 300);
            Expect.Equal(0, Expect.BytesAllocatedBy(() => scene.Show(refreshes: 300)));
        }

        private sealed class Scene : IDisposable
        {
            private readonly Action update;
            private TimeSpan now;

            public Scene()
            {
                using var clock = new Clock(() => now);
                var config = Game.CreateConfig();
                config.Clock = clock;
                Session = new P2PSession(config, TinyGame.Players);
                Runner.Run(Session, Game);
                update = Message("Update");
            }

            public SessionRunner Runner { get; } = new SessionRunner();
            public TinyGame Game { get; } = new TinyGame();
            public P2PSession Session { get; }

            public Action Message(string name) => (Action)typeof(SessionRunner)
                .GetMethod(name, BindingFlags.NonPublic | BindingFlags.Instance)!.CreateDelegate(typeof(Action),
                    Runner);

            public void Show(int refreshes)
            {
                for (int refresh = 0; refresh < refreshes; refresh++)
                {
                    now += new TimeSpan(TimeSpan.TicksPerSecond / 144);
                    update();
                }
            }

            public void Dispose() => Runner.Stop();
        }
    }
}
