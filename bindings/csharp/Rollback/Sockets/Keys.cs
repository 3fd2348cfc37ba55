using System;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>One player's long-lived secret. It is held as a managed string, which cannot be wiped.</summary>
    public sealed unsafe class Identity
    {
        private readonly string secret;

        private Identity(string secret)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_identity_get_public_key(arguments.Text(secret, nameof(secret)), text,
                Values.TextSize));
            this.secret = secret;
            PublicKey = Values.Text(text);
        }

        /// <summary>The half that anyone may see, "rbpublic1-...".</summary>
        public string PublicKey { get; }

        /// <summary>Makes a new one.</summary>
        public static Identity Generate()
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_identity_generate(text, Values.TextSize));
            return new Identity(Values.TakeSecret(text));
        }

        /// <summary>Reads what <see cref="ExportSecret"/> wrote.</summary>
        public static Identity Parse(string secret) => new Identity(secret);

        /// <summary>"rbsecret1-...", to store. Keep it out of logs.</summary>
        public string ExportSecret() => secret;

        /// <summary>
        /// The pair key shared with the owner of <paramref name="publicKey"/>, who gets the same one from ours.
        /// </summary>
        public string DerivePairKey(string publicKey)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_pair_key_derive(ToNative(this, arguments),
                arguments.Text(publicKey, nameof(publicKey)), text,
                Values.TextSize));
            return Values.TakeSecret(text);
        }

        /// <summary>The public key, and never the secret.</summary>
        public override string ToString() => PublicKey;

        internal static byte* ToNative(Identity identity, Arguments arguments) =>
            arguments.Text(Values.NotNull(identity, nameof(identity)).secret, nameof(identity));
    }

    /// <summary>
    /// Converts a public key between its text and its 64 bytes: the X25519 key, then the Ed25519 key.
    /// </summary>
    public static unsafe class PublicKey
    {
        /// <summary>Gives "rbpublic1-...".</summary>
        public static string FromBytes(ReadOnlySpan<byte> key)
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            fixed (byte* bytes = &Values.First(key))
                call.Check(Native.rollback_public_key_from_bytes(bytes, (uint)key.Length, text, Values.TextSize));
            return Values.Text(text);
        }

        /// <summary>Reads "rbpublic1-...".</summary>
        public static byte[] ToBytes(string text)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            var key = new byte[64];
            fixed (byte* bytes = key)
                call.Check(Native.rollback_public_key_to_bytes(arguments.Text(text, nameof(text)), bytes,
                    (uint)key.Length));
            return key;
        }
    }

    /// <summary>Makes the secret that two peers share, "rbpair1-...". Keep it out of logs.</summary>
    public static unsafe class PairKey
    {
        /// <summary>Makes a new one.</summary>
        public static string Generate()
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_pair_key_generate(text, Values.TextSize));
            return Values.TakeSecret(text);
        }

        /// <summary>The pair key for 32 uniformly random bytes, as from a matchmaker. Never pass a password.</summary>
        public static string FromBytes(ReadOnlySpan<byte> random)
        {
            using var call = Call.Begin();
            byte* text = stackalloc byte[Values.TextSize];
            fixed (byte* bytes = &Values.First(random))
                call.Check(Native.rollback_pair_key_from_bytes(bytes, (uint)random.Length, text, Values.TextSize));
            return Values.TakeSecret(text);
        }
    }
}
