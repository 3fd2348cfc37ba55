using System;
using System.Text;
using Rollback.Interop;

namespace Rollback
{
    public readonly unsafe partial struct SessionEvent
    {
        /// <summary>
        /// With <see cref="MismatchField.ContentId"/>, the other machine's content id, if it is known. It may hold any
        /// text. <see cref="ToString"/> makes it safe to show.
        /// </summary>
        public string? RemoteContentId
        {
            get
            {
                var raw = Raw;
                return raw.has_remote_content_id != 0
                    ? Encoding.UTF8.GetString(raw.remote_content_id, (int)raw.remote_content_id_size) : null;
            }
        }

        /// <summary>A sentence that a player can read. It counts players from 1.</summary>
        public override string ToString() => Write(forLog: false);

        /// <summary>One line for a log, with the address, checksums and digests that a player is not shown.</summary>
        public string ToLogString() => Write(forLog: true);

        private string Write(bool forLog)
        {
            using var call = Call.Begin();
            var raw = Raw;
            raw.struct_size = (uint)sizeof(rollback_event); // It is 0 in default(SessionEvent).
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(forLog
                ? Native.rollback_event_to_log_text(&raw, text, Values.TextSize)
                : Native.rollback_event_to_text(&raw, text, Values.TextSize));
            return Values.Text(text);
        }
    }

    public readonly unsafe partial struct SessionStats
    {
        /// <summary>Datagrams that were discarded for this reason.</summary>
        public ulong Rejected(RejectReason reason)
        {
            var raw = Raw;
            return Element(new Span<ulong>(raw.rejected, rollback_session_stats.rejected_length), (int)reason);
        }

        /// <summary>How many rollbacks corrected this number of frames.</summary>
        public ulong RollbacksOfDepth(int frames)
        {
            var raw = Raw;
            return Element(new Span<ulong>(raw.rollback_depths, rollback_session_stats.rollback_depths_length), frames);
        }

        private static ulong Element(Span<ulong> counts, int index) =>
            (uint)index < (uint)counts.Length ? counts[index] : 0;
    }
}
