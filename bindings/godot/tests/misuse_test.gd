extends "suite.gd"
## Each mistake gives an error that names its cause.

const OwnBytes := preload("games/own_bytes.gd")


func test_wrong_sizes() -> void:
	var session: RollbackSession = make_session()
	session.input_size = 0
	refused(session.start_local(), ERR_INVALID_PARAMETER, "input_size")
	session.input_size = 1 << 32 | 4
	refused(session.start_local(), ERR_INVALID_PARAMETER, "input_size")
	session.input_size = 1
	refused(session.start_local(17), ERR_INVALID_PARAMETER, "1 to 16 players")
	equal(session.start_local(), OK)
	refused(session.set_input(0, 256), ERR_INVALID_PARAMETER, "too large for an input_size of 1")
	refused(session.set_input(0, -1), ERR_INVALID_PARAMETER, "negative")
	refused(session.set_input_bytes(0, [1, 2]), ERR_INVALID_PARAMETER, "input_size")
	refused(session.set_input(2, 0), ERR_INVALID_PARAMETER, "player")
	session.input_size = 9
	equal(session.start_local(), OK)
	refused(session.set_input(0, 1), ERR_INVALID_PARAMETER, "set_input_bytes")
	session.max_state_size = 8
	equal(session.start_synctest(), OK)
	refused(session.tick(), FAILED, "max_state_size")


func test_a_session_that_is_stopped_or_of_another_kind() -> void:
	var session: RollbackSession = make_session()
	equal(session.start_local(), OK)
	refused(session.seek(0), ERR_UNAVAILABLE, "needs a replay")
	equal(session.stop(), OK)
	for error: Error in [session.tick(), session.set_input(0, 0), session.finish(9)]:
		equal(error, ERR_UNCONFIGURED)
	equal([session.get_stats(), session.current_frame], [{}, 0])
	logged("has been stopped")
	refused(session.start_online(null), ERR_UNAVAILABLE, "no match")
	remove_child(session)
	refused(session.start_local(), ERR_UNCONFIGURED, "scene tree")
	session.free()


func test_a_script_error_ends_the_match_and_names_its_place() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	var failures: Array[Array] = collect(session.failed)
	var endings: Array[Array] = collect(session.ended)
	equal(session.start_local(2, {"bug": "index"}), OK)
	play(session, 20)
	refused(session.tick(), FAILED, "Out of bounds")
	contains(str(failures[0][0]), "Script error in _misbehave (res://tests/games/counter.gd:")
	equal(endings, [[&"failed"]])
	refused(session.start_local(2, {"head_start": "x"}), ERR_INVALID_DATA, "Invalid operands")
	equal(session.start_local(), OK)
	play(session, 30)
	equal(session.current_frame, 30)


func test_an_unknown_action_or_player() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	session.actions = [&"fly"]
	refused(session.start_local(), ERR_INVALID_DATA, '"fly" is not in the Input Map')
	session.actions = [&"ui_left"]
	game.hook = func(frame: RollbackFrame) -> void: frame.is_pressed(0, &"ui_up")
	equal(session.start_local(), OK)
	refused(session.tick(), FAILED, "not one of the RollbackSession's actions")
	game.hook = func(frame: RollbackFrame) -> void: frame.get_input(-1)
	equal(session.start_local(), OK)
	refused(session.tick(), FAILED, "no such player")


func test_calls_from_inside_a_tick() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	game.hook = func(_frame: RollbackFrame) -> void:
		for error: Error in [
			session.tick(), session.stop(), session.start_local(), session.finish(5)
		]:
			check(error != OK)
	equal(session.start_local(), OK)
	equal(session.tick(), OK)
	logged("during a tick")
	game.hook = func(_frame: RollbackFrame) -> void: remove_child(session)
	equal(session.tick(), OK)
	equal(session.mode, RollbackSession.Mode.STOPPED)
	session.free()


func test_properties_that_cannot_be_saved() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	for path: String in ["helth", "dice:stat", "total:x", ""]:
		game.state.properties = [path]
		refused(session.start_local(), ERR_INVALID_DATA, "Counter:%s is listed" % path)
	game.state.properties = ["dice"]
	refused(session.start_local(), ERR_INVALID_DATA, "Counter:dice cannot be saved")
	game.state.properties = ["anything"]
	game.hook = func(_frame: RollbackFrame) -> void: game.anything = {"to": game}
	equal(session.start_synctest(), OK)
	refused(session.tick(), FAILED, "Counter:anything holds the type Object")


func test_a_node_that_is_freed_during_the_match() -> void:
	var game := Counter.new()
	var extra := Node2D.new()
	var state := RollbackState.new()
	state.properties = ["position"]
	extra.add_child(state)
	game.add_child(extra)
	var session: RollbackSession = make_session(game)
	equal(session.start_synctest(), OK)
	play(session, 3)
	extra.free()
	refused(session.tick(), FAILED, "Node2D#2:position is gone")
	equal(session.start_local(), OK)
	game.free()
	refused(session.tick(), FAILED, "was freed during the match")
	refused(session.start_local(), ERR_INVALID_DATA, "game was freed")


func test_games_that_lack_a_part() -> void:
	refused(make_session(Node.new()).start_local(), ERR_INVALID_DATA, "_rollback_process")
	var game := OwnBytes.new()
	game.state = "text"
	var session: RollbackSession = make_session(game)
	equal(session.start_synctest(), OK)
	refused(session.tick(), FAILED, "must return a PackedByteArray")


func test_files_that_cannot_be_used() -> void:
	var session: RollbackSession = make_session()
	refused(session.start_replay("user://none.rbk"), ERR_FILE_NOT_FOUND, "none.rbk")
	refused(session.start_replay("res://project.godot"), ERR_FILE_UNRECOGNIZED, "replay")
	session.record_path = "user://no/such/folder.rbk"
	refused(session.start_local(), ERR_FILE_NOT_FOUND, "folder.rbk")
	session.record_path = "user://other.rbk"
	refused(session.start_local(2, {"who": self}), ERR_INVALID_PARAMETER, "Object")
	equal(session.start_local(), OK)
	play(session, 5)
	session.stop()
	(session.game as Counter).state.properties = ["total"]
	refused(session.start_replay(session.record_path), ERR_FILE_UNRECOGNIZED, "content")


func test_rooms_that_cannot_be_used() -> void:
	var room: RollbackRoom = make_machine()
	for error: Error in [room.start_match(), room.send(1, 2), room.send_to_all(1)]:
		equal(error, ERR_UNCONFIGURED)
	logged("not open")
	refused(room.join("hello"), ERR_INVALID_DATA, "invite")
	refused(room.join_lan(null, 1), ERR_UNAVAILABLE, "not listening")
	room.relay = ""
	refused(room.host(), ERR_INVALID_PARAMETER, "relay")
	room.relay = RELAY
	equal(room.host(), OK)
	refused(room.host(), ERR_ALREADY_IN_USE, "already open")
	refused(room.send(1, [self]), ERR_INVALID_PARAMETER, "Object")


# The scripts never do this, but a game can reach the native classes too.
func test_the_native_classes_take_any_arguments() -> void:
	var odd: Array = [null, -1, "x", {}, [null], PackedByteArray([1]), RefCounted.new()]
	var calls: int = 0
	for type: StringName in ["Session", "Room", "Tools"]:
		for method: Dictionary in ClassDB.class_get_method_list("RollbackNative" + type, true):
			var method_name: String = method["name"]
			if method_name in ["host", "host_lan"]:
				continue
			for value: Variant in odd:
				var native: RefCounted = ClassDB.instantiate("RollbackNative" + type)
				for count: int in 5:
					native.callv(method_name, [value, value, value, value].slice(0, count))
					calls += 1
	check(calls > 1000)
	logged("Method expected")
