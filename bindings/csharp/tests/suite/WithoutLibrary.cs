using System;

namespace Rollback.Tests
{
    /// <summary>
    /// Runs in a process whose native library is missing or older. Whatever a game does first must say so.
    /// </summary>
    internal static class WithoutLibrary
    {
        public static int Expecting(string problem)
        {
            Action[] firstSteps =
            {
                Library.Require,
                () => new TinyGame().CreateConfig(),
                () => new UdpSocket().Dispose(),
                () => new Clock(() => TimeSpan.Zero).Dispose(),
                () => new TrackedMemory(new TrackedMemoryConfig { Size = 1 }).Dispose(),
                () => Identity.Generate(),
                () => Address.Parse("id:1"),
                () => Checksum.Of(default),
                () => Replay.Parse(default),
                () => SyncTest.Run(() => new TinyGame(), null!),
            };
            foreach (var step in firstSteps)
            {
                if (problem == "missing")
                    Expect.Throws<DllNotFoundException>(step, "beside the program");
                else
                    Expect.Throws<NotSupportedException>(step, "is older than the C# package");
            }
            GC.Collect();
            GC.WaitForPendingFinalizers();
            return 0;
        }
    }
}
