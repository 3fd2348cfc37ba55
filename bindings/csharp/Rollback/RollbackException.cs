using System;
using System.Text.RegularExpressions;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>The native library refused a call. The message names the cause.</summary>
    public sealed class RollbackException : Exception
    {
        private RollbackException(ErrorCode code, string message) : base(message) => Code = code;

        /// <summary>The kind of failure. Later releases may add more.</summary>
        public ErrorCode Code { get; }

        internal static unsafe RollbackException FromLastError(int result) =>
            new RollbackException((ErrorCode)result, InCSharp(Values.Text(Native.rollback_last_error())));

        /// <summary>Turns C++'s <c>Config::input_size</c> into <c>Config.InputSize</c>.</summary>
        internal static string InCSharp(string message) =>
            Regex.Replace(message, @"\b([A-Z][A-Za-z2]+)::([a-z_]+)\b", name =>
            name.Groups[1].Value + "." +
            Regex.Replace(name.Groups[2].Value, "(?:^|_)([a-z])", word => word.Groups[1].Value.ToUpperInvariant()));
    }
}
