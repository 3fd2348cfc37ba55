using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>A message that has arrived. Check its bytes, like any from a peer.</summary>
    public readonly struct ChannelMessage
    {
        internal ChannelMessage(in rollback_channel_message raw, ReadOnlyMemory<byte> bytes)
        {
            From = new Address(raw.from);
            Channel = raw.channel;
            Delivery = (Delivery)raw.delivery;
            Bytes = bytes;
        }

        /// <summary>The peer that sent it.</summary>
        public Address From { get; }

        /// <summary>The channel that it came on, from 0.</summary>
        public int Channel { get; }

        /// <summary>How it was sent.</summary>
        public Delivery Delivery { get; }

        /// <summary>The message. The socket's next message overwrites these bytes.</summary>
        public ReadOnlyMemory<byte> Bytes { get; }
    }

    /// <summary>A socket that carries the game's own messages beside a session's datagrams.</summary>
    public abstract unsafe class MessageSocket : NonBlockingSocket
    {
        // Messages are copied here, so that no span can outlive native memory. It grows to the largest so far.
        private byte[] received = new byte[1024];

        private protected MessageSocket(NativeObject below) : base(below)
        {
        }

        /// <summary>The datagrams that the channel has discarded.</summary>
        public ChannelStats ChannelStats
        {
            get
            {
                using var call = Enter();
                var raw = rollback_channel_stats.Empty;
                call.Check(Native.rollback_channel_get_stats(call, &raw));
                return new ChannelStats(raw);
            }
        }

        /// <summary>The present match number.</summary>
        public int Match
        {
            get
            {
                using var call = Enter();
                uint number;
                call.Check(Native.rollback_channel_get_match(call, &number));
                return (int)number;
            }
        }

        /// <summary>The largest reliable message on a channel, or 0 if there is no such channel.</summary>
        public int GetMaxMessageSize(int channel)
        {
            using var call = Enter();
            uint size;
            call.Check(Native.rollback_channel_get_max_message_size(call, channel, &size));
            return (int)size;
        }

        /// <summary>Queues a message.</summary>
        /// <returns>False if there is no room for it at present. Try again later.</returns>
        public bool TrySend(Address to, int channel, ReadOnlySpan<byte> message, Delivery delivery = Delivery.Reliable)
        {
            using var call = Enter();
            int result;
            fixed (byte* bytes = &Values.First(message))
                result = Native.rollback_channel_send(call, &to.Raw, channel, bytes, (uint)message.Length,
                    (int)delivery);
            return call.Check(result == Native.ROLLBACK_ERROR_QUEUE_FULL ? Native.ROLLBACK_NOTHING : result);
        }

        /// <summary>Takes a message. Unread reliable ones hold their sender back.</summary>
        public bool TryReceive(out ChannelMessage message)
        {
            using var call = Enter();
            var raw = rollback_channel_message.Empty;
            message = default;
            if (!call.Check(Native.rollback_channel_next_message(call, &raw)))
                return false;
            if (received.Length < raw.size)
                received = new byte[Math.Max(raw.size, 2 * received.Length)];
            Values.Bytes(raw.bytes, raw.size).CopyTo(received);
            message = new ChannelMessage(raw, received.AsMemory(0, (int)raw.size));
            return true;
        }

        /// <summary>The state of the channel to a peer. It throws if the peer's settings differ.</summary>
        public ChannelPeerStats GetPeerStats(Address peer)
        {
            using var call = Enter();
            var raw = rollback_channel_peer_stats.Empty;
            call.Check(Native.rollback_channel_get_peer_stats(call, &peer.Raw, &raw));
            return new ChannelPeerStats(raw);
        }

        /// <summary>
        /// As <see cref="P2PSession.RecommendInputDelay"/>, before the match exists. It is null until a link is
        /// measured.
        /// </summary>
        public int? RecommendInputDelay(Config config, ReadOnlySpan<Address> players, int toleratedRollback = 3)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            int frames;
            int result = Native.rollback_channel_get_recommended_input_delay(call,
                Values.NotNull(config, nameof(config)).ToNative(arguments, out _),
                (rollback_address*)arguments.Array(players), (uint)players.Length, toleratedRollback, &frames);
            return call.Check(result) ? frames : (int?)null;
        }
    }
}
