using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Owns something in the native library. Dispose of such objects in any order: one that is still in use by another
    /// lives on until that is disposed too. Calls from several threads on one session and its sockets take turns.
    /// </summary>
    public abstract unsafe class NativeObject : IDisposable
    {
        private static readonly object LinksLock = new object();

        // These links go both ways, so that the garbage collector takes a whole stack of sockets and sessions or none
        // of
        // it. Otherwise a forgotten session could say goodbye from the finalizer's thread, on a socket that is in use.
        private readonly List<NativeObject> used = new List<NativeObject>();
        private readonly List<NativeObject> users = new List<NativeObject>();

        private readonly OwnedHandle handle;
        private volatile bool disposed;

        private protected NativeObject(NativeObject? below = null)
        {
            Gate = below?.Gate ?? new Gate();
            handle = new OwnedHandle(this);
        }

        internal Gate Gate { get; }

        private protected bool IsDisposed => disposed;

        /// <summary>
        /// Gives up the native object. A session or room says goodbye first. If a transport throws meanwhile, the
        /// exception is dropped.
        /// </summary>
        public void Dispose()
        {
            lock (Gate)
            {
                disposed = true;
                handle.Dispose();
            }
            lock (LinksLock)
                UnlinkIfUnused();
            GC.SuppressFinalize(this);
        }

        /// <summary>
        /// The pointer stays valid until <see cref="GiveBack"/>, even if a callback disposes of this.
        /// </summary>
        internal void* Borrow()
        {
            if (disposed)
                throw new ObjectDisposedException(GetType().Name);
            bool added = false;
            handle.DangerousAddRef(ref added);
            return (void*)handle.DangerousGetHandle();
        }

        internal void GiveBack() => handle.DangerousRelease();

        private protected void Adopt(void* pointer) => handle.Set((IntPtr)pointer);

        /// <summary>
        /// Takes what a call made from other objects. A callback may have thrown although the call succeeded.
        /// </summary>
        private protected void Adopt<T>(void* pointer, Arguments arguments, in Call<T> call,
            int result) where T : unmanaged
        {
            if (result >= 0)
            {
                Adopt(pointer);
                Use(arguments.Objects);
            }
            try
            {
                call.Check(result);
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        private protected void Use(IEnumerable<NativeObject> others)
        {
            lock (LinksLock)
            {
                foreach (var other in others)
                {
                    if (used.Contains(other))
                        continue;
                    used.Add(other);
                    other.users.Add(this);
                }
            }
        }

        private protected abstract void Destroy(void* pointer);

        private void UnlinkIfUnused()
        {
            if (!disposed || users.Count > 0)
                return;
            foreach (var other in used)
            {
                other.users.Remove(this);
                other.UnlinkIfUnused();
            }
            used.Clear();
        }

        private sealed class OwnedHandle : SafeHandle
        {
            private readonly NativeObject owner;

            public OwnedHandle(NativeObject owner) : base(IntPtr.Zero, ownsHandle: true) => this.owner = owner;

            public override bool IsInvalid => handle == IntPtr.Zero;

            public void Set(IntPtr pointer) => SetHandle(pointer);

            protected override bool ReleaseHandle()
            {
                var outerException = Callbacks.SwapException(null);
                bool wasRunning = owner.Gate.Running;
                owner.Gate.Running = true;
                owner.Destroy((void*)handle);
                owner.Gate.Running = wasRunning;
                Callbacks.SwapException(outerException);
                return true;
            }
        }
    }
}
