using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>
    /// A replay or incident file, in memory. Its bytes may come from anyone: check what you take from it.
    /// </summary>
    public sealed unsafe class Replay : NativeObject
    {
        private Replay(rollback_replay* made)
        {
            Adopt(made);
            using var call = Enter();
            var raw = rollback_replay_info.Empty;
            call.Check(Native.rollback_replay_get_info(call, &raw));
            Info = new ReplayInfo(raw);
            Metadata = Values.Bytes(raw.metadata, raw.metadata_size).ToArray();
            ContentId = Values.Text(raw.content_id);
            Problem = Values.Text(raw.problem);
        }

        /// <summary>The terms of the match, and the extent and condition of the recording.</summary>
        public ReplayInfo Info { get; }

        /// <summary>The recorded <see cref="RecordingConfig.Metadata"/>.</summary>
        public ReadOnlyMemory<byte> Metadata { get; }

        /// <summary>The recorded <see cref="Config.ContentId"/>.</summary>
        public string ContentId { get; }

        /// <summary>A sentence that says what is missing and why. It is empty if the replay is whole.</summary>
        public string Problem { get; }

        /// <summary>Reads a file, up to its last whole chunk.</summary>
        public static Replay Open(string path)
        {
            using var call = Call.Begin();
            using var arguments = new Arguments();
            rollback_replay* made;
            call.Check(Native.rollback_replay_open(arguments.Text(path, nameof(path)), &made));
            return new Replay(made);
        }

        /// <summary>The same, for bytes in memory. They are copied.</summary>
        public static Replay Parse(ReadOnlySpan<byte> file)
        {
            using var call = Call.Begin();
            rollback_replay* made;
            fixed (byte* bytes = &Values.First(file))
                call.Check(Native.rollback_replay_parse(bytes, (uint)file.Length, &made));
            return new Replay(made);
        }

        /// <summary>Gives one recorded input.</summary>
        public T GetInput<T>(int frame, int player) where T : unmanaged
        {
            T input = default;
            CopyInput(frame, player, Values.BytesOf(ref input));
            return input;
        }

        /// <summary>
        /// Copies one recorded input, of <see cref="ReplayInfo.InputSize"/> bytes, and says where it came from.
        /// </summary>
        public InputStatus CopyInput(int frame, int player, Span<byte> input)
        {
            using var call = Enter();
            int status;
            fixed (byte* bytes = &Values.First<byte>(input))
                call.Check(Native.rollback_replay_get_input(call, frame, player, bytes, (uint)input.Length, &status));
            return (InputStatus)status;
        }

        /// <summary>
        /// Copies the states that the match went on from after a desync. Each is the state before its frame.
        /// </summary>
        public IReadOnlyList<(int Frame, byte[] State)> GetRepairs() => GetStates(repairs: true);

        /// <summary>Copies the states that seeks can start from. Each is the state before its frame.</summary>
        public IReadOnlyList<(int Frame, byte[] State)> GetKeyframes() => GetStates(repairs: false);

        /// <summary>Copies the state before the first frame, or gives null if the file has none.</summary>
        public byte[]? GetStartState()
        {
            using var call = Enter();
            var raw = rollback_replay_state.Empty;
            return call.Check(Native.rollback_replay_get_start_state(call, &raw))
                ? Values.Bytes(raw.state, raw.state_size).ToArray() : null;
        }

        /// <summary>Lists the recorded checksums. Each is of the state before its frame.</summary>
        public IReadOnlyList<(int Frame, Checksum Checksum)> GetChecksums()
        {
            using var call = Enter();
            var checksums = new List<(int, Checksum)>();
            int frame;
            rollback_checksum raw;
            while (call.Check(Native.rollback_replay_get_checksum(call, (uint)checksums.Count, &frame, &raw)))
                checksums.Add((frame, new Checksum(raw)));
            return checksums;
        }

        /// <summary>Copies what <see cref="Recording.AddNote"/> was given, in order.</summary>
        public IReadOnlyList<(uint Kind, byte[] Bytes)> GetNotes()
        {
            using var call = Enter();
            var notes = new List<(uint, byte[])>();
            var raw = rollback_replay_note.Empty;
            while (call.Check(Native.rollback_replay_get_note(call, (uint)notes.Count, &raw)))
                notes.Add((raw.kind, Values.Bytes(raw.bytes, raw.size).ToArray()));
            return notes;
        }

        /// <summary>Copies the desync of an incident file, or gives null for a plain replay.</summary>
        public Incident? GetIncident()
        {
            using var call = Enter();
            var raw = rollback_incident.Empty;
            return call.Check(Native.rollback_replay_get_incident(call, &raw)) ? new Incident(call, raw) : null;
        }

        /// <summary>
        /// Throws <see cref="ErrorCode.WrongGame"/> unless the replay has these players, content id and input size.
        /// </summary>
        public void CheckGame(Config config, int playerCount)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            call.Check(Native.rollback_replay_check_game(call,
                Values.NotNull(config, nameof(config)).ToNative(arguments, out _),
                Values.Size(playerCount, nameof(playerCount))));
        }

        internal Call<rollback_replay> Enter() => new Call<rollback_replay>(this);

        private protected override void Destroy(void* pointer) =>
            Native.rollback_replay_destroy((rollback_replay*)pointer);

        private List<(int, byte[])> GetStates(bool repairs)
        {
            using var call = Enter();
            var states = new List<(int, byte[])>();
            var raw = rollback_replay_state.Empty;
            while (call.Check(repairs
                ? Native.rollback_replay_get_repair(call, (uint)states.Count, &raw)
                : Native.rollback_replay_get_keyframe(call, (uint)states.Count, &raw)))
            {
                states.Add((raw.frame, Values.Bytes(raw.state, raw.state_size).ToArray()));
            }
            return states;
        }
    }
}
