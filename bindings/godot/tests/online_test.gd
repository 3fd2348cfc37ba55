extends "suite.gd"
## Several machines in one process, which meet at a real relay.

const Lists := preload("games/lists.gd")


func _ready() -> void:
	Engine.physics_ticks_per_second = 120


func test_two_play_with_loss_while_a_third_watches_and_then_play_again() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine(), make_machine()]
	var desyncs: Array[Array] = collect(rooms[0].session.desynced)
	for room: RollbackRoom in rooms:
		room.simulated_delay = 25
		room.simulated_loss = 5
	rooms[1].session.record_path = "user://online.rbk"
	await gather(rooms)
	equal(rooms[0].start_match(rooms[0].members.slice(0, 2), {"head_start": 4}), OK)
	await finish_together(rooms, 150)
	equal(rooms[2].session.mode, RollbackSession.Mode.SPECTATING)
	equal(rooms[1].session.setup.local_players, [1])
	equal(rooms[2].session.setup.settings, {"head_start": 4})
	check(rooms[0].session.get_stats()["rollbacks"] as int > 0)
	check(rooms[0].session.get_player_stats(1)["checksums_compared"] as int > 0)

	var viewer: RollbackSession = make_session()
	equal(viewer.start_replay("user://online.rbk"), OK)
	play(viewer, viewer.replay_end + 1)
	equal(
		[viewer.end_reason, viewer.get_checksum()], [&"finished", rooms[0].session.get_checksum()]
	)

	var members: Array[int] = rooms[0].members
	equal(rooms[0].start_match([members[2], members[1], members[2]]), OK)
	await finish_together(rooms, 90)
	equal(rooms[0].session.mode, RollbackSession.Mode.SPECTATING)
	equal(rooms[2].session.setup.local_players, [0, 2])
	equal(desyncs, [])


func test_a_late_member_watches_and_a_lost_player_comes_back() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine(), make_machine()]
	for room: RollbackRoom in rooms:
		room.session.continue_without_lost_players = true
		room.session.allow_rejoin = true
	var game: Counter = rooms[0].session.game
	var losses: Array[Array] = collect(rooms[0].session.player_disconnected)
	var endings: Array[Array] = collect(rooms[1].session.ended)
	await gather(rooms.slice(0, 2))
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return rooms[0].session.confirmed_frame > 40)
	rooms[1].close()
	equal(endings, [[&"left"]])
	await until(func() -> bool: return game.gone > 10 and rooms[0].members.size() == 1)
	equal(losses, [[1, &"left"]])
	for room: RollbackRoom in rooms.slice(1):
		equal(room.join(rooms[0].invite), OK)
		await until(func() -> bool: return room.session.confirmed_frame > 50)
	await finish_together(rooms, 90)


func test_incident_files_name_the_node_and_the_property_of_a_desync() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var game: Counter = rooms[1].session.game
	game.hook = func(frame: RollbackFrame) -> void:
		game.ship.position.y = int(frame.number > 30) * 8
	var desyncs: Array[Array] = [
		collect(rooms[0].session.desynced), collect(rooms[1].session.desynced)
	]
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return desyncs[0] and desyncs[1])
	equal(rooms[0].session.save_incident("user://0.rbk"), OK)
	equal(rooms[1].session.save_incident("user://1.rbk"), OK)
	equal(
		rooms[0].session.compare_incidents("user://0.rbk", "user://1.rbk"),
		"frame 60: Fleet/Ship:position.y is 0 in the first, and 8 in the second\n"
	)


func test_a_state_with_another_type_is_not_loaded() -> void:
	await _check_refusal("total", "Dictionary = {}")


func test_a_state_with_other_elements_is_not_loaded() -> void:
	await _check_refusal("history", "Array[String] = []")


func test_a_plain_array_or_dictionary_takes_a_typed_one_from_a_peer() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	for index: int in rooms.size():
		var game := Lists.new()
		game.drift = index
		add_child(game)
		rooms[index].session.game = game
		rooms[index].session.repair_desyncs = true
	var events: Array[Array] = collect(rooms[1].session.event_received)
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return '"repaired"' in str(events) or "refused" in str(events))
	equal((rooms[1].session.game as Lists).drift, 0)


func test_other_properties_are_another_game() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	(rooms[1].session.game as Counter).state.properties = ["total"]
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	for room: RollbackRoom in rooms:
		await until(func() -> bool: return room.session.end_reason == &"incompatible")


func test_a_script_error_on_one_machine_ends_the_match_on_both() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var game: Counter = rooms[1].session.game
	game.hook = func(frame: RollbackFrame) -> void: assert(frame.number < 30, "planted")
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return rooms[0].session.end_reason != &"")
	equal(rooms[1].session.end_reason, &"failed")
	check(rooms[0].session.end_reason in [&"left", &"failed"])
	logged("planted")


func test_a_pause_stops_every_machine() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var events: Array[Array] = collect(rooms[0].session.event_received)
	for room: RollbackRoom in rooms:
		room.session.pause_budget = 60
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return rooms[1].session.confirmed_frame > 5)
	equal(rooms[1].session.set_paused(true), OK)
	await until(func() -> bool: return '"paused"' in str(events))
	equal(rooms[1].session.set_paused(false), OK)
	await finish_together(rooms, 60)
	contains(str(events), '"unpaused"')


func test_messages_are_values_and_other_bytes_are_dropped() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var messages: Array[Array] = collect(rooms[0].message_received)
	var joins: Array[Array] = collect(rooms[0].member_joined)
	var leaves: Array[Array] = collect(rooms[0].member_left)
	var failures: Array[Array] = collect(rooms[1].failed)
	await gather(rooms)
	var guest: int = rooms[1].own_id
	equal([joins, rooms[0].is_host(), rooms[1].is_host()], [[[guest]], true, false])
	rooms[1]._native.call(&"send", rooms[0].own_id, var_to_bytes_with_objects(RefCounted.new()))
	equal(rooms[1].send_to_all({"pick": Vector2i(1, 2)}), OK)
	equal(rooms[1].send(rooms[0].own_id, null), OK)
	refused(rooms[1].send(rooms[0].own_id, "x".repeat(5000)), ERR_INVALID_PARAMETER, "16384")
	refused(rooms[1].start_match(), ERR_UNAVAILABLE, "host")
	await until(func() -> bool: return messages.size() == 2)
	equal(messages, [[guest, {"pick": Vector2i(1, 2)}], [guest, null]])
	equal(rooms[0].remove_member(guest), OK)
	await until(func() -> bool: return leaves and failures)
	equal([leaves, rooms[1].members], [[[guest]], []])


func test_an_invite_is_enough_unless_the_build_differs_and_the_room_outlives_its_host() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine(), make_machine()]
	rooms[0].outlives_host = true
	rooms[1].relay = ""
	rooms[2].build = "2.0"
	var refusals: Array[Array] = collect(rooms[0].guest_refused)
	var failures: Array[Array] = collect(rooms[2].failed)
	await gather(rooms.slice(0, 2))
	equal(rooms[2].join(rooms[0].invite), OK)
	await until(func() -> bool: return refusals and failures)
	contains(str(refusals), "2.0")
	rooms[0].close()
	await until(rooms[1].is_host)


func test_a_host_takes_a_relay_that_answers_and_a_guest_follows() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var silent := PacketPeerUDP.new()
	equal(silent.bind(0, "127.0.0.1"), OK)
	for room: RollbackRoom in rooms:
		room.relay = "127.0.0.1:%d" % silent.get_local_port()
		room.more_relays = [RELAY]
	await gather(rooms)


func test_settings_that_are_no_dictionary_are_refused() -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var failures: Array[Array] = collect(rooms[1].failed)
	await gather(rooms)
	rooms[0]._native.call(&"start_match", rooms[0].members, PackedByteArray([TYPE_OBJECT]))
	var host: RefCounted = rooms[0]._native
	await until(func() -> bool: return host.call(&"poll") != null and not failures.is_empty())
	contains(str(failures), "not a Dictionary")
	equal(rooms[1].session.mode, RollbackSession.Mode.STOPPED)


func test_a_room_on_the_lan_is_found_and_played_in() -> void:
	for interface: Dictionary in IP.get_local_interfaces():
		if not check(
			interface["name"] in ["lo", "testlan0", "testlan1"], "This is a real network."
		):
			return
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var browser := RollbackLanBrowser.new()
	browser.autostart = true
	add_child(browser)
	equal(rooms[0].host_lan("Añn's room"), OK)
	await until(func() -> bool: return browser.rooms.size() == 1)
	var listed: Dictionary = browser.rooms[0]
	equal([listed["name"], listed["max_members"], listed["needs_invite"]], ["Añn's room", 4, false])
	rooms[1].bind_address = ""
	equal(rooms[1].join_lan(browser, listed["id"] as int), OK)
	await until(func() -> bool: return rooms[0].members.size() == 2)
	equal(rooms[0].stop_announcing(), OK)
	equal(rooms[0].start_match(), OK)
	await finish_together(rooms, 70)
	await until(func() -> bool: return browser.rooms.is_empty())


# The host has the guest's one property, but declares it with another type.
func _check_refusal(property: String, declaration: String) -> void:
	var rooms: Array[RollbackRoom] = [make_machine(), make_machine()]
	var impostor := GDScript.new()
	impostor.source_code = (
		"extends Node\nvar %s: %s\n" % [property, declaration]
		+ "func _rollback_process(_frame: RollbackFrame) -> void: pass"
	)
	impostor.reload()
	var other: Node = impostor.new()
	var game: Counter = rooms[1].session.game
	game.state.properties = [property]
	game.ship.get_child(0).free()
	other.add_child(game.state.duplicate())
	add_child(other)
	rooms[0].session.game = other
	for room: RollbackRoom in rooms:
		room.session.repair_desyncs = true
	var events: Array[Array] = collect(rooms[1].session.event_received)
	await gather(rooms)
	equal(rooms[0].start_match(), OK)
	await until(func() -> bool: return "state_refused" in str(events))
	contains(str(events), "fault=invalid")
