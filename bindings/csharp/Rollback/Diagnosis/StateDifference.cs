using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>One place where two states differ.</summary>
    public sealed unsafe class StateDifference
    {
        private StateDifference(in rollback_difference raw) =>
            (Name, First, Second) = (Values.Text(raw.name), Values.Text(raw.first), Values.Text(raw.second));

        /// <summary>"Fighters[1].Velocity.X", or "bytes 12 to 15" where nothing is named.</summary>
        public string Name { get; }

        /// <summary>Its value in the first state, or "absent".</summary>
        public string First { get; }

        /// <summary>Its value in the second. For a pointer, it is empty.</summary>
        public string Second { get; }

        /// <summary>
        /// Finds the first differences. Fields are paired by name, so the states may differ in length.
        /// </summary>
        public static IReadOnlyList<StateDifference> Between(ReadOnlySpan<byte> first,
            StateDescription? firstDescription,
            ReadOnlySpan<byte> second, StateDescription? secondDescription, int maxCount = 64)
        {
            using var call = Call.Begin();
            rollback_description* firstNames = null, secondNames = null;
            rollback_report* report = null;
            try
            {
                call.Check(Native.rollback_description_create(&firstNames));
                call.Check(Native.rollback_description_create(&secondNames));
                firstDescription?.CopyTo(firstNames);
                secondDescription?.CopyTo(secondNames);
                fixed (byte* firstBytes = &Values.First(first), secondBytes = &Values.First(second))
                {
                    call.Check(Native.rollback_states_compare(firstBytes, (uint)first.Length, firstNames, secondBytes,
                        (uint)second.Length,
                        secondNames, Values.Size(maxCount, nameof(maxCount)), &report));
                }
                return In(report);
            }
            finally
            {
                Native.rollback_report_destroy(report);
                Native.rollback_description_destroy(firstNames);
                Native.rollback_description_destroy(secondNames);
            }
        }

        /// <summary>The name and both values.</summary>
        public override string ToString() => $"{Name}: {First} and {Second}";

        internal static List<StateDifference> In(rollback_report* report)
        {
            using var call = Call.Begin();
            var differences = new List<StateDifference>();
            var raw = rollback_difference.Empty;
            while (call.Check(Native.rollback_report_get_difference(report, (uint)differences.Count, &raw)))
                differences.Add(new StateDifference(raw));
            return differences;
        }
    }
}
