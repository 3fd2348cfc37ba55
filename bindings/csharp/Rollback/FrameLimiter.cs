using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>Paces a game loop that vsync does not.</summary>
    public sealed unsafe class FrameLimiter : NativeObject
    {
        /// <summary>Starts a schedule now.</summary>
        public FrameLimiter()
        {
            using var call = Call.Begin();
            rollback_limiter* made;
            call.Check(Native.rollback_limiter_create(&made));
            Adopt(made);
        }

        /// <summary>Blocks until <paramref name="period"/>, up to a minute, after the last wait was due.</summary>
        /// <returns>How late it is.</returns>
        public TimeSpan Wait(TimeSpan period)
        {
            using var call = new Call<rollback_limiter>(this);
            long late;
            call.Check(Native.rollback_limiter_wait(call, Values.Nanoseconds(period), &late));
            return Values.Time(late);
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_limiter_destroy((rollback_limiter*)pointer);
    }
}
