using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// Takes players from an invite to an encrypted match, and on to the next. It is the socket for every match in the
    /// room. Poll it every frame between matches. Disposing of it leaves, and discards the messages that are still
    /// queued.
    /// </summary>
    public sealed unsafe class Room : MessageSocket
    {
        internal Room(NativeObject below, RoomConfig config, Identity identity, Opener open) : base(below)
        {
            using var call = new Call<byte>(below, runs: true);
            using var arguments = new Arguments();
            rollback_socket* made;
            int result = open(arguments, Values.NotNull(config, nameof(config)).ToNative(arguments),
                Identity.ToNative(identity, arguments), &made);
            Adopt(made, arguments, call, result);
        }

        /// <summary>One of the native calls that make a room.</summary>
        internal delegate int Opener(Arguments arguments, rollback_room_config* config, byte* identity,
            rollback_socket** made);

        /// <summary>Our address, as the other members know it.</summary>
        public Address LocalAddress => GetLocalAddress().GetValueOrDefault();

        /// <summary>
        /// Whether this machine is the host. With <see cref="RoomConfig.OutlivesHost"/>, a guest can become it.
        /// </summary>
        public bool IsHost
        {
            get
            {
                using var call = Enter();
                int isHost;
                call.Check(Native.rollback_room_is_host(call, &isHost));
                return isHost != 0;
            }
        }

        /// <summary>Opens a room. Poll it until <see cref="HasEntered"/>, and then hand out its invite.</summary>
        public static Room Host(RoomConfig config, Identity identity, NonBlockingSocket inner) =>
            new Room(Values.NotNull(inner, nameof(inner)), config, identity, (arguments, settings, secret, made) =>
                Native.rollback_room_host(settings, secret, arguments.Handle<rollback_socket>(inner), made));

        /// <summary>
        /// Enters the room of <paramref name="invite"/>, just as it was pasted. Every machine needs an identity of its
        /// own.
        /// </summary>
        public static Room Join(RoomConfig config, Identity identity, string invite, NonBlockingSocket inner) =>
            new Room(Values.NotNull(inner, nameof(inner)), config, identity, (arguments, settings, secret, made) =>
                Native.rollback_room_join(settings, secret, arguments.Text(invite, nameof(invite)),
                    arguments.Handle<rollback_socket>(inner), made));

        /// <summary>Whether we are in the room yet.</summary>
        /// <exception cref="RollbackException">We cannot enter, or are out again. That is final.</exception>
        public bool HasEntered() => IsInRoom();

        /// <summary>What lets others in, once we are in. Give it to the guests alone.</summary>
        public string ExportInvite()
        {
            using var call = Enter();
            byte* text = stackalloc byte[Values.TextSize];
            call.Check(Native.rollback_room_get_invite(call, text, Values.TextSize));
            return Values.TakeSecret(text);
        }

        /// <summary>
        /// Lists who is in the room, ourselves included. The order is the same for all: the host, then by arrival.
        /// </summary>
        public IReadOnlyList<RoomMember> GetMembers()
        {
            using var call = Enter();
            var members = new List<RoomMember>();
            var raw = rollback_room_member.Empty;
            while (call.Check(Native.rollback_room_get_member(call, (uint)members.Count, &raw)))
                members.Add(new RoomMember(raw));
            return members;
        }

        /// <summary>
        /// For the host: announces the next match. The host too takes it from <see cref="NextMatch"/>.
        /// </summary>
        /// <param name="slots">The member that plays each slot, or <c>default</c> for an open one.</param>
        /// <param name="settings">Up to 8 KiB of the game's own.</param>
        public void StartMatch(ReadOnlySpan<Address> slots, ReadOnlySpan<byte> settings = default)
        {
            using var call = Enter();
            fixed (Address* members = &Values.First(slots))
            fixed (byte* bytes = &Values.First(settings))
                call.Check(Native.rollback_room_start_match(call, (rollback_address*)members, (uint)slots.Length, bytes,
                    (uint)settings.Length));
        }

        /// <summary>
        /// Takes the newest match that was announced, once, or null. From then on no datagram of an earlier one passes,
        /// so call it only when the last session is over.
        /// </summary>
        public MatchStart? NextMatch()
        {
            using var call = Run();
            var raw = rollback_match_start.Empty;
            return call.Check(Native.rollback_room_next_match(call, &raw)) ? new MatchStart(raw) : null;
        }

        /// <summary>
        /// Creates or joins the session of the match that was taken last, and lets every other member watch it.
        /// </summary>
        public P2PSession Play(Config config) => new P2PSession(config, this);

        /// <summary>
        /// Watches the match that was taken last, whose players have called <see cref="Play"/> with the same settings.
        /// </summary>
        public SpectatorSession Spectate(Config config, SpectatorConfig? options = null) =>
            new SpectatorSession(config, this, options);

        /// <summary>
        /// Asks for an open slot of the present match. Call it every frame until <see cref="NextMatch"/> gives the
        /// match again, now with a slot, or until it throws <see cref="ErrorCode.RoomFull"/>.
        /// </summary>
        public void TakeSlot()
        {
            using var call = Enter();
            call.Check(Native.rollback_room_take_slot(call));
        }

        /// <summary>
        /// For the host: takes the newest refusal of a guest, once, or null. It has another build, or a member's
        /// identity.
        /// </summary>
        public (ErrorCode Code, string Message)? NextRefusal()
        {
            using var call = Enter();
            var raw = rollback_room_refusal.Empty;
            if (!call.Check(Native.rollback_room_next_refusal(call, &raw)))
                return null;
            return ((ErrorCode)raw.code, RollbackException.InCSharp(Values.Text(raw.message)));
        }

        /// <summary>For the host: says that the match is over, so that later arrivals are not sent to it.</summary>
        public void EndMatch()
        {
            using var call = Enter();
            call.Check(Native.rollback_room_end_match(call));
        }

        /// <summary>For the host: puts a guest out. Lock the room to keep it from coming back.</summary>
        public void RemoveMember(Address member)
        {
            using var call = Enter();
            call.Check(Native.rollback_room_remove_member(call, &member.Raw));
        }

        /// <summary>For the host: refuses, or again admits, everyone who is not in the room now.</summary>
        public void SetLocked(bool locked)
        {
            using var call = Enter();
            call.Check(Native.rollback_room_set_locked(call, locked ? 1 : 0));
        }

        /// <summary>
        /// Offers a way around the relay: a socket on which the member has the same address. It is used whenever it
        /// works, once both sides have offered it. All members share one such socket, and nothing else may read it.
        /// </summary>
        public void SetDirectPath(Address member, NonBlockingSocket direct)
        {
            using var call = Run();
            using var arguments = new Arguments();
            call.Check(Native.rollback_room_set_direct_path(call, &member.Raw,
                arguments.Handle<rollback_socket>(Values.NotNull(direct, nameof(direct)))));
            Use(arguments.Objects);
        }
    }
}
