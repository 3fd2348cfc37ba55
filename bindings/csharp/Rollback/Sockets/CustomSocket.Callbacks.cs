using System;
using Rollback.Interop;

namespace Rollback
{
    // What the native library calls.
    public abstract unsafe partial class CustomSocket
    {
        private static readonly rollback_transport Functions = new rollback_transport
        {
            struct_size = (uint)sizeof(rollback_transport),
            send_to = Callbacks.Pointer<rollback_transport_send_to_fn>(SendToCallback),
            receive_batch = Callbacks.Pointer<rollback_transport_receive_batch_fn>(ReceiveCallback),
            flush = Callbacks.Pointer<rollback_transport_flush_fn>(FlushCallback),
            reject = Callbacks.Pointer<rollback_transport_reject_fn>(RejectCallback),
            poll = Callbacks.Pointer<rollback_transport_poll_fn>(PollCallback),
            get_max_datagram_size =
                Callbacks.Pointer<rollback_transport_get_max_datagram_size_fn>(GetMaxDatagramSizeCallback),
            is_own_address = Callbacks.Pointer<rollback_transport_is_own_address_fn>(IsOwnAddressCallback),
            get_send_failure = Callbacks.Pointer<rollback_transport_get_send_failure_fn>(GetSendFailureCallback),
            get_stats = Callbacks.Pointer<rollback_transport_get_stats_fn>(GetStatsCallback),
            may_watch = Callbacks.Pointer<rollback_transport_may_watch_fn>(MayWatchCallback),
            release = Callbacks.FreeHandle,
        };

        private static CustomSocket? From(void* user) => Callbacks.Target<CustomSocket>(user);

        [MonoPInvokeCallback(typeof(rollback_transport_send_to_fn))]
        private static void SendToCallback(void* user, rollback_address* address, void* datagram, uint size)
        {
            try
            {
                From(user)?.OnSend(new Address(*address), Values.Bytes(datagram, size));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_receive_batch_fn))]
        private static void ReceiveCallback(void* user, uint maxAttempts, IntPtr deliver, void* sink)
        {
            try
            {
                From(user)?.ReceiveInto((int)Math.Min(maxAttempts, int.MaxValue), deliver, sink);
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_flush_fn))]
        private static void FlushCallback(void* user)
        {
            try
            {
                From(user)?.OnFlush();
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_reject_fn))]
        private static void RejectCallback(void* user, rollback_address* address)
        {
            try
            {
                From(user)?.OnReject(new Address(*address));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_poll_fn))]
        private static void PollCallback(void* user)
        {
            try
            {
                From(user)?.OnPoll();
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_get_max_datagram_size_fn))]
        private static uint GetMaxDatagramSizeCallback(void* user, rollback_address* address)
        {
            try
            {
                return Values.Size(From(user)?.OnGetMaxDatagramSize(new Address(*address)) ?? SafeDatagramSize,
                    nameof(OnGetMaxDatagramSize));
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return SafeDatagramSize;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_is_own_address_fn))]
        private static int IsOwnAddressCallback(void* user, rollback_address* address)
        {
            try
            {
                return From(user)?.OnIsOwnAddress(new Address(*address)) == true ? 1 : 0;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_may_watch_fn))]
        private static int MayWatchCallback(void* user, rollback_address* address)
        {
            try
            {
                return From(user)?.OnMayWatch(new Address(*address)) == true ? 1 : 0;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_get_send_failure_fn))]
        private static byte* GetSendFailureCallback(void* user, rollback_address* address)
        {
            try
            {
                return From(user) is CustomSocket socket ? socket.KeepSendFailure(new Address(*address)) : null;
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
                return null;
            }
        }

        [MonoPInvokeCallback(typeof(rollback_transport_get_stats_fn))]
        private static void GetStatsCallback(void* user, rollback_address* address, rollback_transport_stats* stats)
        {
            try
            {
                From(user)?.OnGetStats(new Address(*address)).CopyTo(ref *stats);
            }
            catch (Exception exception)
            {
                Callbacks.Keep(exception);
            }
        }
    }
}
