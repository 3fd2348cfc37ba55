extends "suite.gd"
## Sessions on one machine.

const OwnBytes := preload("games/own_bytes.gd")
const COUNTER: PackedScene = preload("games/counter.tscn")


func test_it_ticks_once_in_each_physics_frame_unless_the_tree_is_paused() -> void:
	var session: RollbackSession = make_session()
	session.auto_tick = true
	var ticks: Array[Array] = collect(session.ticked)
	await get_tree().physics_frame
	equal(session.start_local(), OK)
	for _frame: int in 5:
		await get_tree().physics_frame
	get_tree().paused = true
	for _frame: int in 3:
		await get_tree().physics_frame
	get_tree().paused = false
	equal(session.current_frame, 5)
	equal(ticks.size(), 5)


func test_actions_reach_their_player_after_the_delay() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	for index: int in 10:
		session.actions.append(StringName("key%d" % index))
		InputMap.add_action(session.actions[index])
	InputMap.add_action(&"key0_2")
	var seen: Array[Vector2i] = []
	game.hook = func(frame: RollbackFrame) -> void:
		seen.append(
			Vector2i(frame.get_axis(0, &"key0", &"key9"), frame.get_axis(1, &"key0", &"key9"))
		)
	equal(session.start_local(), OK)
	Input.action_press(&"key9")
	Input.action_press(&"key0_2")
	for _tick: int in 3:
		session.tick()
	equal(seen, [Vector2i(0, 0), Vector2i(0, 0), Vector2i(1, -1)])


func test_each_match_starts_from_the_first_values() -> void:
	var game := Counter.new()
	var session: RollbackSession = make_session(game)
	game.anything = PackedInt32Array([1])
	game.hook = func(_frame: RollbackFrame) -> void: game.anything[0] += 1
	for _match: int in 3:
		equal(session.start_local(2, {"head_start": 5}), OK)
		equal([game.total, game.history, game.bag, game.ship.position], [5, [], {}, Vector2.ZERO])
		equal(game.anything, PackedInt32Array([1]))
		play(session, 10)


func test_a_cue_starts_one_effect_however_often_its_frame_runs() -> void:
	var session: RollbackSession = make_session()
	var effects: Array[Array] = collect(session.effect_started)
	var changes: Array[Array] = collect(session.effect_changed)
	equal(session.start_synctest(), OK)
	play(session, 25)
	check(session.get_stats()["frames_resimulated"] as int > 100)
	equal([effects.size(), changes.size()], [3, 0])
	var last: RollbackEffect = effects[2][0]
	equal([last.kind, last.source, last.payload], [7, 1, Vector4i(20, 0, 0, -4)])


func test_the_live_synctest_names_the_node_and_the_property() -> void:
	var session: RollbackSession = make_session()
	var desyncs: Array[Array] = collect(session.desynced)
	var endings: Array[Array] = collect(session.ended)
	equal(session.start_synctest(2, {"bug": "unsaved"}), OK)
	play(session, 30)
	equal(endings, [[&"desynced"]])
	equal(desyncs[0][0], 21)
	contains(str(desyncs[0][1]), "frame 21: Fleet/Ship:position.y was 1, then 2")


func test_run_synctest_passes_a_good_game_and_names_each_bug() -> void:
	var session: RollbackSession = make_session()
	var nodes: float = Performance.get_monitor(Performance.OBJECT_NODE_COUNT)
	equal(session.run_synctest(COUNTER, 2, 30), "")
	contains(session.run_synctest(COUNTER, 2, 30, {"bug": "random"}), "Counter:bag[luck][1] was")
	contains(session.run_synctest(COUNTER, 2, 30, {"bug": "object"}), "Counter:anything holds the")
	contains(session.run_synctest(COUNTER, 2, 30, {"bug": "index"}), "Script error in _misbehave")
	logged("Out of bounds")
	contains(session.run_synctest(COUNTER, 2, 0), "frames")
	contains(session.run_synctest(COUNTER, 1, 30, {"bug": "unsaved"}, "user://bug.rbk"), "Ship:")
	equal(session.start_replay("user://bug.rbk"), OK)
	equal(session.replay_end, 21)
	equal(Performance.get_monitor(Performance.OBJECT_NODE_COUNT), nodes)


func test_a_replay_has_the_seed_and_the_settings_and_can_be_sought() -> void:
	var session: RollbackSession = make_session()
	session.record_path = "user://local.rbk"
	equal(session.start_local(3, {"head_start": 9}), OK)
	play(session, 70)
	var middle: String = session.get_checksum()
	play(session, 60)
	var end: String = session.get_checksum()
	session.stop()

	var viewer: RollbackSession = make_session()
	var endings: Array[Array] = collect(viewer.ended)
	equal(viewer.start_replay(session.record_path), OK)
	equal([viewer.setup.player_count, viewer.replay_end], [3, 130])
	equal(viewer.set_speed(10), OK)
	play(viewer, 20)
	equal(endings, [[&"finished"]])
	equal(viewer.get_checksum(), end)
	equal(viewer.seek(71), OK)
	play(viewer, 1)
	equal(viewer.step(-1), OK)
	play(viewer, 5)
	equal([viewer.current_frame, viewer.end_reason, viewer.get_checksum()], [70, &"", middle])
	equal(viewer.set_paused(false), OK)
	play(viewer, 20)
	equal(endings.size(), 2)


func test_a_handler_may_start_the_next_match_on_the_same_file() -> void:
	var session: RollbackSession = make_session()
	session.record_path = "user://again.rbk"
	equal(session.start_local(), OK)
	play(session, 200)
	session.ticked.connect(session.start_local, CONNECT_ONE_SHOT)
	play(session, 6)
	session.stop()
	equal(session.start_replay(session.record_path), OK)
	equal(session.replay_end, 5)


func test_a_game_may_save_its_own_bytes() -> void:
	var game := OwnBytes.new()
	var session: RollbackSession = make_session(game)
	session.input_size = 12
	session.input_delay = 0
	equal(session.start_synctest(), OK)
	equal(session.set_input_bytes(1, PackedByteArray(range(2, 14))), OK)
	for _tick: int in 20:
		session.tick()
	equal(game.last_input, PackedByteArray(range(2, 14)))
	equal([game.state, session.end_reason], [PackedByteArray([60, 0]), &""])
