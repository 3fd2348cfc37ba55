using System;
using Rollback.Interop;

namespace Rollback
{
    public sealed unsafe partial class RecordingConfig
    {
        /// <summary>Whatever the game needs to set the match up again, in up to 64 KiB.</summary>
        public ReadOnlyMemory<byte> Metadata { get; set; }

        internal rollback_recording_config* ToNative(Arguments arguments)
        {
            var raw = Raw;
            raw.metadata = arguments.Array(Metadata.Span);
            raw.metadata_size = (uint)Metadata.Length;
            return arguments.Copy(raw);
        }
    }

    /// <summary>The replay of one session, while it is made. Either drain its bytes, or give it a file.</summary>
    public sealed unsafe class Recording
    {
        private readonly Session session;

        internal Recording(Session session) => this.session = session;

        /// <summary>Starts to record. Call it once, before the first frame is confirmed.</summary>
        public void Start(RecordingConfig? config = null)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            call.Check(Native.rollback_recording_start(call, (config ?? new RecordingConfig()).ToNative(arguments)));
        }

        /// <summary>Moves the next bytes of the replay into <paramref name="buffer"/>.</summary>
        /// <returns>How many. Call it until that is 0.</returns>
        public int Drain(Span<byte> buffer)
        {
            using var call = Enter();
            uint size;
            fixed (byte* bytes = &Values.First<byte>(buffer))
                call.Check(Native.rollback_recording_drain(call, bytes, (uint)buffer.Length, &size));
            return (int)size;
        }

        /// <summary>
        /// Adds up to 1,024 bytes to the replay: a line of chat, say. Kinds from 2^30 up are the library's own.
        /// </summary>
        public void AddNote(uint kind, ReadOnlySpan<byte> note)
        {
            using var call = Enter();
            fixed (byte* bytes = &Values.First(note))
                call.Check(Native.rollback_recording_add_note(call, kind, bytes, (uint)note.Length));
        }

        /// <summary>Closes the replay at the confirmed frame, for a game that stops before its session ends.</summary>
        public void Stop()
        {
            using var call = Enter();
            call.Check(Native.rollback_recording_stop(call));
        }

        /// <summary>Creates the one file that the replay goes to. Its folder must exist.</summary>
        public void OpenFile(string path, bool replace = false)
        {
            using var call = Enter();
            using var arguments = new Arguments();
            call.Check(Native.rollback_recording_open_file(call, arguments.Text(path, nameof(path)), replace ? 1 : 0));
        }

        /// <summary>
        /// Appends what has been recorded since the last call. Call it between ticks: it waits for the disk.
        /// </summary>
        public void WriteFile()
        {
            using var call = Enter();
            call.Check(Native.rollback_recording_write_file(call));
        }

        /// <summary>
        /// Stops the recording, writes the rest and closes the file. Without it the replay is unclosed.
        /// </summary>
        public void CloseFile()
        {
            using var call = Enter();
            call.Check(Native.rollback_recording_close_file(call));
        }

        /// <summary>
        /// Writes an incident file for <c>rollback replay diff</c>, with the names from <see cref="Game.Describe"/>.
        /// Call it outside the tick, at any time after <see cref="EventKind.DesyncDetected"/>.
        /// </summary>
        public void WriteIncident(Game game, string path, bool replace = false)
        {
            using var call = session.Run();
            using var arguments = new Arguments();
            var raw = session.Bridge.Present(game);
            call.Check(Native.rollback_recording_write_incident(call, &raw, arguments.Text(path, nameof(path)), replace
                ? 1 : 0));
        }

        private Call<rollback_session> Enter() => session.Enter();
    }
}
