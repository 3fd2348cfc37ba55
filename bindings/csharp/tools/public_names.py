"""What the C API's types are called in C#, and what its headers cannot say about them."""

# By the prefix of their constants.
ENUMS = {
    "ROLLBACK_ACTIVITY_": "SessionActivity",
    "ROLLBACK_ADDRESS_": "AddressKind",
    "ROLLBACK_CLOSE_": "CloseReason",
    "ROLLBACK_DELIVERY_": "Delivery",
    "ROLLBACK_EFFECT_": "EffectAction",
    "ROLLBACK_END_": "EndReason",
    "ROLLBACK_ERROR_": "ErrorCode",
    "ROLLBACK_EVENT_": "EventKind",
    "ROLLBACK_FAULT_": "StateFault",
    "ROLLBACK_FIELD_": "FieldKind",
    "ROLLBACK_FINDING_": "FindingKind",
    "ROLLBACK_HOT_JOIN_": "HotJoin",
    "ROLLBACK_ICE_FAULT_": "IceFault",
    "ROLLBACK_ICE_STATE_": "IceState",
    "ROLLBACK_INPUT_": "InputStatus",
    "ROLLBACK_LAN_ACCESS_": "LanAccess",
    "ROLLBACK_MAJORITY_": "Majority",
    "ROLLBACK_MISMATCH_": "MismatchField",
    "ROLLBACK_ON_DESYNC_": "OnDesync",
    "ROLLBACK_ON_DISCONNECT_": "OnDisconnect",
    "ROLLBACK_PLAYER_": "PlayerKind",
    "ROLLBACK_PROTOCOL_": "Protocol",
    "ROLLBACK_REJECT_": "RejectReason",
    "ROLLBACK_REPLAY_": "ReplayCondition",
    "ROLLBACK_STANDING_": "Standing",
    "ROLLBACK_STREAM_": "StreamState",
    "ROLLBACK_SYNC_": "SyncFault",
    "ROLLBACK_TICK_": "TickStatus",
    "ROLLBACK_TRACKING_": "WriteTracking",
}

# Classes with properties to set.
SETTINGS = {
    "rollback_channel_config": "ChannelConfig",
    "rollback_config": "Config",
    "rollback_envelope_config": "EnvelopeConfig",
    "rollback_ice_config": "IceConfig",
    "rollback_lan_beacon": "LanBeacon",
    "rollback_lan_config": "LanConfig",
    "rollback_ledger_config": "EffectConfig",
    "rollback_link_conditions": "LinkConditions",
    "rollback_memory_config": "TrackedMemoryConfig",
    "rollback_network_config": "SimulatorConfig",
    "rollback_playback_config": "PlaybackConfig",
    "rollback_recording_config": "RecordingConfig",
    "rollback_relay_config": "RelayConfig",
    "rollback_relay_server_config": "RelayServerConfig",
    "rollback_room_config": "RoomConfig",
    "rollback_socket_check_config": "SocketCheckConfig",
    "rollback_spectator_config": "SpectatorConfig",
    "rollback_stream_config": "StreamConfig",
    "rollback_synctest_config": "SyncTestConfig",
    "rollback_synctest_plan": "SyncTestPlan",
    "rollback_verify_config": "VerifyConfig",
    "rollback_witness_config": "WitnessConfig",
}

# Structs with properties to read.
REPORTS = {
    "rollback_channel_peer_stats": "ChannelPeerStats",
    "rollback_channel_stats": "ChannelStats",
    "rollback_effect": "Effect",
    "rollback_envelope_stats": "EnvelopeStats",
    "rollback_event": "SessionEvent",
    "rollback_finding": "Finding",
    "rollback_gap": "Gap",
    "rollback_ice_stats": "IceStats",
    "rollback_ice_status": "IceStatus",
    "rollback_lan_stats": "LanStats",
    "rollback_network_stats": "SimulatorStats",
    "rollback_peer_stats": "PeerStats",
    "rollback_progress": "SessionProgress",
    "rollback_relay_server_stats": "RelayServerStats",
    "rollback_relay_stats": "RelayStats",
    "rollback_replay_info": "ReplayInfo",
    "rollback_room_member": "RoomMember",
    "rollback_session_stats": "SessionStats",
    "rollback_stream_stats": "StreamStats",
    "rollback_stream_status": "StreamStatus",
    "rollback_udp_stats": "UdpStats",
}

# Types that are not generated.
OTHER_TYPES = {
    "rollback_address": "Address",
    "rollback_checksum": "Checksum",
    "rollback_cue": "Cue",
    "rollback_game": "Game",
    "rollback_memory": "TrackedMemory",
    "rollback_session_info": "Session",
}

# Other names that the comments use.
OTHER_NAMES = {
    "INT64_MAX": "TimeSpan.MaxValue",
    "rollback_game::checksum": "Game.ComputeChecksum",
    "rollback_game::get_failure": "Game.Save or Game.Load",
    "rollback_memory_mark": "TrackedMemory.Mark",
    "rollback_socket_poll": "NonBlockingSocket.Poll",
    "rollback_stream_close": "StreamSocket.Close",
    "rollback_synctest_run": "SyncTest.Run",
}

# Integers that are 0 or 1.
FLAGS = {
    "rollback_channel_peer_stats.connected",
    "rollback_ice_config.relay_only",
    "rollback_ice_status.relayed",
    "rollback_ice_status.stun_failed",
    "rollback_memory_config.not_portable",
    "rollback_peer_stats.connected",
    "rollback_peer_stats.detoured",
    "rollback_peer_stats.redundant",
    "rollback_peer_stats.relayed_inputs",
    "rollback_relay_config.create",
    "rollback_room_config.outlives_host",
    "rollback_room_member.direct",
    "rollback_spectator_config.start_live",
    "rollback_synctest_config.find_pointers",
    "rollback_synctest_config.use_checksum",
    "rollback_synctest_plan.find_pointers",
    "rollback_synctest_plan.use_checksum",
    "rollback_synctest_plan.use_twin",
    "rollback_verify_config.accept_given_states",
}

# These may not fit an int, which every other uint32_t becomes.
UNSIGNED = {"rollback_envelope_config.rekey_after"}

# These have no property of their own. Most give the size of an array.
HIDDEN = {
    "rollback_event.has_remote_content_id",
    "rollback_event.remote_content_id_size",
    "rollback_ice_config.local_address_count",
    "rollback_ice_config.turn_server_count",
    "rollback_recording_config.metadata_size",
    "rollback_relay_server_config.ticket_key_size",
    "rollback_replay_info.metadata_size",
    "rollback_room_config.relay_count",
    "rollback_synctest_config.ignored_count",
    "rollback_synctest_config.start_state_size",
    "rollback_synctest_plan.game_size",
    "rollback_synctest_plan.ignored_count",
    "rollback_synctest_plan.ignored_name_count",
    "rollback_synctest_plan.start_state_size",
    "rollback_verify_config.has_match_id",
    "rollback_verify_config.has_match_seed",
    "rollback_verify_config.key_count",
    "rollback_verify_config.match_id",
    "rollback_verify_config.match_seed",
    "rollback_witness_config.key_count",
}

# Patterns for the functions that C# does not call, each with its reason.
LEFT_OUT = {
    "rollback_checksum_to_text": "Checksum.ToString formats its two numbers.",
    "rollback_enet_.*": "It needs a native ENetHost. Use a CustomSocket on a C# binding of ENet.",
    "rollback_synctest_get_failure": "rollback_synctest_get_report has the same text, and more.",
    "rollback_(quic|gns)_.*": "The library in the packages is built without these transports.",
    "rollback_session_remove_observer": "One native observer serves every handler of the event.",
    "rollback_set_allocator": "Managed code must not run inside the native allocator.",
    "rollback_set_assertion_handler": "A library that is shipped has no assertions.",
    "rollback_socket_(send_bulk|get_max_bulk_size)": "A CustomSocket goes below the channel.",
}
