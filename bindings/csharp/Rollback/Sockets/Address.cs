using System;
using System.Net;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Where a datagram comes from or goes to: an IP address and port, or an id whose meaning is up to the socket.
    /// </summary>
    public readonly unsafe struct Address : IEquatable<Address>
    {
        // The only field, so that a span of addresses is also one of rollback_address.
        internal readonly rollback_address Raw;

        /// <summary>Makes the address for an id, such as a Steam id.</summary>
        public Address(ulong id) => Raw = new rollback_address { kind = Native.ROLLBACK_ADDRESS_ID, id = id };

        /// <summary>Makes the address for an IP address and port.</summary>
        public Address(IPEndPoint endPoint)
        {
            var ip = Values.NotNull(endPoint, nameof(endPoint)).Address;
            var raw = new rollback_address { kind = Native.ROLLBACK_ADDRESS_IPV4, port = (ushort)endPoint.Port };
            ip.TryWriteBytes(new Span<byte>(raw.ip, rollback_address.ip_length), out int size);
            if (size > 4)
            {
                raw.kind = Native.ROLLBACK_ADDRESS_IPV6;
                raw.scope = (uint)ip.ScopeId;
            }
            Raw = raw;
        }

        internal Address(rollback_address raw) => Raw = raw;

        /// <summary>What it holds.</summary>
        public AddressKind Kind => (AddressKind)Raw.kind;

        /// <summary>The id, or 0.</summary>
        public ulong Id => Raw.id;

        /// <summary>The port, or 0.</summary>
        public int Port => Raw.port;

        /// <summary>Compares every part.</summary>
        public static bool operator ==(Address left, Address right) => left.Equals(right);

        /// <summary>Compares every part.</summary>
        public static bool operator !=(Address left, Address right) => !left.Equals(right);

        /// <summary>Reads "127.0.0.1:7000", "[::1]:7000" or "id:42", also as pasted from chat or mail.</summary>
        public static Address Parse(string text) => Read(text, resolve: false);

        /// <summary>Looks up "host:port". It may block for seconds.</summary>
        public static Address Resolve(string text) => Read(text, resolve: true);

        /// <summary>The IP address and port, or null for any other kind.</summary>
        public IPEndPoint? ToEndPoint()
        {
            var raw = Raw;
            return Kind switch
            {
                AddressKind.Ipv4 => new IPEndPoint(new IPAddress(Values.Bytes(raw.ip, 4)), Port),
                AddressKind.Ipv6 => new IPEndPoint(new IPAddress(Values.Bytes(raw.ip, 16), raw.scope), Port),
                _ => null,
            };
        }

        /// <inheritdoc/>
        public bool Equals(Address other)
        {
            var raw = Raw;
            return Values.BytesOf(ref raw).SequenceEqual(Values.Bytes(&other.Raw, (uint)sizeof(rollback_address)));
        }

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Address other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode()
        {
            var raw = Raw;
            return HashCode.Combine(raw.id, raw.port, *(ulong*)raw.ip, *(ulong*)(raw.ip + 8));
        }

        /// <summary>The form that <see cref="Parse"/> reads.</summary>
        public override string ToString()
        {
            using var call = Call.Begin();
            var raw = Raw;
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_address_to_text(&raw, text, Values.TextSize));
            return Values.Text(text);
        }

        private static Address Read(string text, bool resolve)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            byte* bytes = arguments.Text(text, nameof(text));
            rollback_address raw;
            call.Check(resolve
                ? Native.rollback_address_resolve(bytes, &raw) : Native.rollback_address_parse(bytes, &raw));
            return new Address(raw);
        }
    }
}
