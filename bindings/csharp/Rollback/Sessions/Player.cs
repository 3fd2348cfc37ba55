using Rollback.Interop;

namespace Rollback
{
    /// <summary>One slot. Its index in the list is the same on every machine.</summary>
    public readonly struct Player
    {
        // The only field, so that a span of players is also one of rollback_player.
        private readonly rollback_player raw;

        private Player(PlayerKind kind, Address address) =>
            raw = new rollback_player { kind = (int)kind, address = address.Raw };

        /// <summary>Someone on this machine.</summary>
        public static Player Local => new Player(PlayerKind.Local, default);

        /// <summary>Who plays the slot.</summary>
        public PlayerKind Kind => (PlayerKind)raw.kind;

        /// <summary>The player's machine. Players who share a machine share its address.</summary>
        public Address Address => new Address(raw.address);

        /// <summary>Someone on the machine at <paramref name="address"/>.</summary>
        public static Player Remote(Address address) => new Player(PlayerKind.Remote, address);

        /// <summary>Nobody, until the machine at <paramref name="address"/> joins.</summary>
        public static Player Reserved(Address address) => new Player(PlayerKind.Reserved, address);
    }
}
