using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Rollback.Interop
{
    /// <summary>IL2CPP and Mono's AOT compiler know this attribute by its name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => DelegateType = type;

        public Type DelegateType { get; }
    }

    /// <summary>Every callback is static, catches everything, and leaves the exception here for its call.</summary>
    internal static unsafe class Callbacks
    {
        private static readonly List<Delegate> Alive = new List<Delegate>();

        [ThreadStatic]
        private static ExceptionDispatchInfo? caught;

        /// <summary>Releases a <c>user</c> that is a GCHandle.</summary>
        public static readonly IntPtr FreeHandle = Pointer<rollback_release_fn>(OnRelease);

        public static IntPtr Pointer<TDelegate>(TDelegate callback) where TDelegate : Delegate
        {
            lock (Alive)
                Alive.Add(callback);
            return Marshal.GetFunctionPointerForDelegate(callback);
        }

        public static T Target<T>(void* user) where T : class => (T)GCHandle.FromIntPtr((IntPtr)user).Target!;

        /// <summary>The first exception of a call is kept, as later ones usually follow from it.</summary>
        public static void Keep(Exception exception) => caught ??= ExceptionDispatchInfo.Capture(exception);

        public static ExceptionDispatchInfo? SwapException(ExceptionDispatchInfo? next)
        {
            var previous = caught;
            if (previous != next)
                caught = next;
            return previous;
        }

        [MonoPInvokeCallback(typeof(rollback_release_fn))]
        private static void OnRelease(void* user) => GCHandle.FromIntPtr((IntPtr)user).Free();
    }

    /// <summary>
    /// The <c>user</c> of callbacks that run only while their owner is in a call. Its handle is weak, so that a game
    /// which refers to its session can still be collected.
    /// </summary>
    internal abstract unsafe class CallbackTarget
    {
        protected CallbackTarget() =>
            User = (void*)GCHandle.ToIntPtr(GCHandle.Alloc(this, GCHandleType.WeakTrackResurrection));

        ~CallbackTarget() => GCHandle.FromIntPtr((IntPtr)User).Free();

        public void* User { get; }
    }
}
