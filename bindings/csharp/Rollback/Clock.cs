using System;
using System.Runtime.InteropServices;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A source of time. Wherever one may be null, that means the system's steady clock.</summary>
    public sealed unsafe class Clock : NativeObject
    {
        private static readonly IntPtr NowPointer = Callbacks.Pointer<rollback_now_fn>(OnNow);

        /// <summary>Makes a clock of your own.</summary>
        /// <param name="now">Gives the time since any fixed moment. If that goes back, the clock stands still.</param>
        public Clock(Func<TimeSpan> now)
        {
            using var call = Call.Begin();
            var user = GCHandle.Alloc(new Source(Values.NotNull(now, nameof(now))));
            rollback_clock* made;
            int result = Native.rollback_clock_create(NowPointer, Callbacks.FreeHandle, (void*)GCHandle.ToIntPtr(user),
                &made);
            if (result < 0)
                user.Free();
            call.Check(result);
            Adopt(made);
        }

        internal Clock(SimulatedNetwork network)
        {
            using var call = network.Enter();
            rollback_clock* made;
            call.Check(Native.rollback_network_create_clock(call, &made));
            Adopt(made);
        }

        /// <summary>The time since the clock's fixed moment.</summary>
        public TimeSpan Now
        {
            get
            {
                using var call = new Call<rollback_clock>(this);
                long now;
                call.Check(Native.rollback_clock_get_now(call, &now));
                return Values.Time(now);
            }
        }

        private protected override void Destroy(void* pointer) =>
            Native.rollback_clock_destroy((rollback_clock*)pointer);

        [MonoPInvokeCallback(typeof(rollback_now_fn))]
        private static long OnNow(void* user)
        {
            var source = Callbacks.Target<Source>(user);
            try
            {
                source.Latest = Math.Max(source.Latest, Values.Nanoseconds(source.Read()));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
            return source.Latest;
        }

        private sealed class Source
        {
            public readonly Func<TimeSpan> Read;
            public long Latest;

            public Source(Func<TimeSpan> read) => Read = read;
        }
    }
}
