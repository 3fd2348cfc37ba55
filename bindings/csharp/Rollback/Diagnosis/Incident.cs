using System;
using System.Collections.Generic;
using Rollback.Interop;

namespace Rollback
{
    /// <summary>What one machine knew about a desync; see <see cref="Recording.WriteIncident"/>.</summary>
    public sealed unsafe class Incident
    {
        private readonly rollback_incident raw;

        internal Incident(in Call<rollback_replay> call, in rollback_incident raw)
        {
            this.raw = raw;
            var states = new List<IncidentState>();
            var state = rollback_incident_state.Empty;
            while (call.Check(Native.rollback_replay_get_incident_state(call, (uint)states.Count, &state)))
                states.Add(new IncidentState(state));
            States = states;
            var totals = rollback_session_stats.Empty;
            call.Check(Native.rollback_replay_get_incident_session_stats(call, &totals));
            SessionStats = new SessionStats(totals);
            var link = rollback_peer_stats.Empty;
            if (call.Check(Native.rollback_replay_get_incident_peer_stats(call, &link)))
                PeerStats = new PeerStats(link);
        }

        /// <summary>The first frame whose checksums differed.</summary>
        public int Frame => raw.frame;

        /// <summary>The lowest slot of the machine that disagreed, or -1.</summary>
        public int Player => raw.player;

        /// <summary>The recording machine's checksum.</summary>
        public Checksum LocalChecksum => new Checksum(raw.local_checksum);

        /// <summary>The other machine's.</summary>
        public Checksum RemoteChecksum => new Checksum(raw.remote_checksum);

        /// <summary>The states at <see cref="Frame"/> and the checksum frames near it, in order of frame.</summary>
        public IReadOnlyList<IncidentState> States { get; }

        /// <summary>The session's totals when the file was written.</summary>
        public SessionStats SessionStats { get; }

        /// <summary>The link to the machine that disagreed, if it is known.</summary>
        public PeerStats? PeerStats { get; }
    }

    /// <summary>
    /// A state that the recording machine had. Compare two with <see cref="StateDifference.Between"/>.
    /// </summary>
    public sealed unsafe class IncidentState
    {
        internal IncidentState(in rollback_incident_state raw)
        {
            Frame = raw.frame;
            Checksum = new Checksum(raw.checksum);
            State = Values.Bytes(raw.state, raw.state_size).ToArray();
            Description = StateDescription.Read(raw.description);
        }

        /// <summary>This is the state before that frame.</summary>
        public int Frame { get; }

        /// <summary>As the game gave it.</summary>
        public Checksum Checksum { get; }

        /// <summary>Whatever the file held.</summary>
        public ReadOnlyMemory<byte> State { get; }

        /// <summary>As <see cref="Game.Describe"/> gave it.</summary>
        public StateDescription Description { get; }
    }
}
