using System;
using Rollback.Interop;

namespace Rollback
{
    public sealed unsafe partial class ChannelConfig
    {
        /// <summary>The source of time (default: the system's steady clock).</summary>
        public Clock? Clock { get; set; }

        /// <summary>Sets the largest reliable message on a channel, up to 16 MiB (default: 16 KiB). Shared.</summary>
        public void SetMaxMessageSize(int channel, int size)
        {
            if (channel < 0 || channel >= rollback_channel_config.max_message_sizes_length)
                throw new ArgumentOutOfRangeException(nameof(channel), channel, "There is no such channel.");
            Raw.max_message_sizes[channel] = Values.Size(size, nameof(size));
        }

        internal rollback_channel_config* ToNative(Arguments arguments)
        {
            var raw = Raw;
            raw.clock = arguments.Handle<rollback_clock>(Clock);
            return arguments.Copy(raw);
        }
    }

    /// <summary>Adds the game's own messages to another socket, usually an envelope. Every peer must use one.</summary>
    public sealed unsafe class ChannelSocket : MessageSocket
    {
        /// <summary>Wraps <paramref name="inner"/>.</summary>
        public ChannelSocket(NonBlockingSocket inner,
            ChannelConfig? config = null) : base(Values.NotNull(inner, nameof(inner)))
        {
            using var call = inner.Run();
            using var arguments = new Arguments();
            rollback_socket* made;
            int result = Native.rollback_channel_create((config ?? new ChannelConfig()).ToNative(arguments),
                arguments.Handle<rollback_socket>(inner), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>Opens the channels to <paramref name="peer"/>, who must add us too.</summary>
        public void AddPeer(Address peer)
        {
            using var call = Enter();
            call.Check(Native.rollback_channel_add_peer(call, &peer.Raw));
        }

        /// <summary>Forgets a peer, and the messages that it has yet to get.</summary>
        public void RemovePeer(Address peer)
        {
            using var call = Enter();
            call.Check(Native.rollback_channel_remove_peer(call, &peer.Raw));
        }

        /// <summary>
        /// From now on only a session's datagrams with this number pass. Call it with the same new number on every peer
        /// before creating the next session.
        /// </summary>
        public void SetMatch(int number)
        {
            using var call = Enter();
            call.Check(Native.rollback_channel_set_match(call, Values.Size(number, nameof(number))));
        }
    }
}
