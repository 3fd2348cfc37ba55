using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>What a synctest found.</summary>
    public sealed unsafe class SyncTestReport
    {
        private readonly rollback_report_info info;
        private readonly string text;

        internal SyncTestReport(rollback_report* report)
        {
            using var call = Call.Begin();
            var raw = rollback_report_info.Empty;
            call.Check(Native.rollback_report_get_info(report, &raw));
            info = raw;
            text = Values.Text(raw.text);
            Inputs = Values.Bytes(raw.inputs, raw.inputs_size).ToArray();
            ReplayPath = Values.Text(raw.replay_path);
            SaveError = Values.Text(raw.error);
            Differences = StateDifference.In(report);
            var ranges = new List<(int, int)>();
            rollback_range range;
            while (call.Check(Native.rollback_report_get_range(report, (uint)ranges.Count, &range)))
                ranges.Add(((int)range.offset, (int)range.size));
            Ranges = ranges;
        }

        /// <summary>The game failed no check.</summary>
        public bool Passed => info.failed == 0;

        /// <summary>The check that the game failed.</summary>
        public SyncFault Fault => (SyncFault)info.fault;

        /// <summary>The state in question is the one before this frame; or -1.</summary>
        public int Frame => info.frame;

        /// <summary>The fields that differ, in order of position.</summary>
        public IReadOnlyList<StateDifference> Differences { get; }

        /// <summary>
        /// Up to 64 ranges that together hold every differing byte, and that suit <see cref="SyncTestPlan.Ignored"/>.
        /// </summary>
        public IReadOnlyList<(int Offset, int Size)> Ranges { get; }

        /// <summary><see cref="Game.ComputeChecksum"/> leaves the differing bytes out.</summary>
        public bool ChecksumsAgree => info.checksums_agree != 0;

        /// <summary>Of <see cref="SyncTest.Run"/>: the smallest check distance at which the game failed.</summary>
        public int CheckDistance => info.check_distance;

        /// <summary>
        /// Of <see cref="SyncTest.Run"/>: the shortest failing inputs that it found, by frame and then by player.
        /// </summary>
        public ReadOnlyMemory<byte> Inputs { get; }

        /// <summary>How many frames <see cref="Inputs"/> has.</summary>
        public int FrameCount => info.frame_count;

        /// <summary>Some of <see cref="Inputs"/> are <see cref="InputStatus.Disconnected"/>.</summary>
        public bool HasDisconnected => info.has_disconnected != 0;

        /// <summary>Where <see cref="Inputs"/> were saved as a replay. It is empty if they were not.</summary>
        public string ReplayPath { get; }

        /// <summary>Why they could not be saved. It is usually empty.</summary>
        public string SaveError { get; }

        /// <summary>The outcome in a few lines, with the likely cause.</summary>
        public override string ToString() => RollbackException.InCSharp(text);
    }
}
