using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// What a transport's own library has measured on one connection. A figure that it does not know is null.
    /// </summary>
    public readonly struct TransportStats
    {
        /// <summary>For <see cref="CustomSocket.OnGetStats"/>.</summary>
        public TransportStats(TimeSpan? roundTrip, double? loss, long? queuedBytes) =>
            (RoundTrip, Loss, QueuedBytes) = (roundTrip, loss, queuedBytes);

        internal TransportStats(in rollback_transport_stats raw)
        {
            RoundTrip = raw.round_trip_ns >= 0 ? Values.Time(raw.round_trip_ns) : (TimeSpan?)null;
            Loss = raw.loss >= 0 ? raw.loss : (double?)null;
            QueuedBytes = raw.queued_bytes >= 0 ? raw.queued_bytes : (long?)null;
        }

        /// <summary>Smoothed.</summary>
        public TimeSpan? RoundTrip { get; }

        /// <summary>The share of our packets that was lost, 0 to 1.</summary>
        public double? Loss { get; }

        /// <summary>Accepted for sending, but not yet sent.</summary>
        public long? QueuedBytes { get; }

        internal void CopyTo(ref rollback_transport_stats raw)
        {
            raw.round_trip_ns = RoundTrip is TimeSpan time ? Values.Nanoseconds(time) : -1;
            raw.loss = Loss ?? -1;
            raw.queued_bytes = QueuedBytes ?? -1;
        }
    }
}
