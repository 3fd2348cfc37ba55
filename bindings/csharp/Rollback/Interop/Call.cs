using System;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace Rollback.Interop
{
    /// <summary>Shared by a socket and all that is built on it, which the native library treats as one.</summary>
    internal sealed class Gate
    {
        /// <summary>A tick or poll is under way, so whoever calls now is one of its callbacks.</summary>
        public bool Running;
    }

    /// <summary>
    /// Surrounds a native call on a handle. It keeps other threads out and the handle alive, and throws what the call
    /// or its callbacks failed with.
    /// </summary>
    internal readonly unsafe ref struct Call<T> where T : unmanaged
    {
        private readonly NativeObject? target;
        private readonly bool runs;
        private readonly ExceptionDispatchInfo? outerException;
        private readonly T* pointer;

        public Call(NativeObject? target, bool runs = false)
        {
            this.target = target;
            this.runs = runs;
            pointer = null;
            if (target != null)
            {
                Monitor.Enter(target.Gate);
                try
                {
                    if (runs && target.Gate.Running)
                        throw new InvalidOperationException("A callback must not run its own session or socket.");
                    pointer = (T*)target.Borrow();
                }
                catch
                {
                    Monitor.Exit(target.Gate);
                    throw;
                }
                target.Gate.Running |= runs;
            }
            outerException = Callbacks.SwapException(null);
        }

        public static implicit operator T*(Call<T> call) => call.pointer;

        /// <summary>Returns false for ROLLBACK_NOTHING.</summary>
        [System.Diagnostics.CodeAnalysis.SuppressMessage("Performance", "CA1822",
            Justification = "Only a call may check.")]
        public bool Check(int result)
        {
            Callbacks.SwapException(null)?.Throw();
            return result >= 0 ? result == Native.ROLLBACK_OK : throw RollbackException.FromLastError(result);
        }

        public void Dispose()
        {
            if (target != null)
            {
                if (runs)
                    target.Gate.Running = false;
                target.GiveBack();
                Monitor.Exit(target.Gate);
            }
            Callbacks.SwapException(outerException);
        }
    }

    internal static class Call
    {
        /// <summary>For a call that has no handle, and so may be the program's first.</summary>
        public static Call<byte> Begin()
        {
            Library.Require();
            return new Call<byte>(null);
        }
    }
}
