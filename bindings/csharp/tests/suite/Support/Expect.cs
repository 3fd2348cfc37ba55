using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Rollback.Tests
{
    internal static class Expect
    {
        public static void True(bool condition, string detail = "", [CallerLineNumber] int line = 0)
        {
            if (!condition)
                throw new ExpectationException($"Line {line} does not hold. {detail}");
        }

        public static void Equal<T>(T expected, T actual, [CallerLineNumber] int line = 0) =>
            True(EqualityComparer<T>.Default.Equals(expected, actual), $"Expected {expected}, but got {actual}.", line);

        public static void Contains(string? text, string part, [CallerLineNumber] int line = 0) =>
            True(text != null && text.Contains(part, StringComparison.Ordinal), $"\"{part}\" is not in \"{text}\".",
                line);

        public static T Throws<T>(Action action, string part = "", [CallerLineNumber] int line = 0) where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                Contains(exception.Message, part, line);
                return exception;
            }
            throw new ExpectationException($"Line {line} threw no {typeof(T).Name}.");
        }

        public static void Fails(ErrorCode code, Action action, string part = "", [CallerLineNumber] int line = 0) =>
            Equal(code, Throws<RollbackException>(action, part, line).Code, line);

        public static long BytesAllocatedBy(Action action)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        private sealed class ExpectationException : Exception
        {
            public ExpectationException(string message) : base(message)
            {
            }
        }
    }
}
