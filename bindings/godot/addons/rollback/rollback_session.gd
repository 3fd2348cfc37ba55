# gdlint: disable=max-public-methods
@icon("icons/session.svg")
class_name RollbackSession
extends "internal/rollback_node.gd"
## Runs a game with rollback: locally, online, as a spectator, in the synctest or from a replay.
##
## Each physics tick, it calls [code]_rollback_process(frame: RollbackFrame)[/code] on [member game]
## and the nodes below it, in the order of the tree. After a wrong guess it restores the properties
## that [RollbackState] nodes list, and runs those frames again. Before each match it calls
## [code]_rollback_start(setup: RollbackMatch)[/code] on [member game], if that has the method.
## [br][br]A method that fails returns or logs an error, and sets [member last_error].

## A match has been set up. Its first frame follows once every machine has answered.
signal started(setup: RollbackMatch)
## Comes before each tick. Without [member actions], call [method set_input] now.
signal input_needed
## A tick is over, and the nodes have the state to show.
signal ticked
## The match is over, for a reason such as [code]finished[/code], [code]left[/code],
## [code]timed_out[/code] or [code]failed[/code].
signal ended(reason: StringName)
## The game or the session failed. [signal ended] follows.
signal failed(message: String)
## The states differ. In the synctest, [param report] names the node and the property. Online, call
## [method save_incident] on both machines and give the files to [method compare_incidents].
signal desynced(frame: int, report: String)
## A player's machine has gone.
signal player_disconnected(player: int, reason: StringName)
## Any event of the library. It has [code]kind[/code], [code]player[/code], [code]frame[/code],
## [code]reason[/code], [code]count[/code], [code]log_text[/code], and a [code]text[/code] to show.
signal event_received(event: Dictionary)
## Play what [method RollbackFrame.cue] asked for.
signal effect_started(effect: RollbackEffect)
## A rollback has cancelled, moved or brought back an effect that was started.
signal effect_changed(effect: RollbackEffect)

enum Mode { STOPPED, LOCAL, SYNCTEST, ONLINE, SPECTATING, REPLAY }

const ScriptWatch := preload("internal/script_watch.gd")
const Simulation := preload("internal/simulation.gd")

## The root of the nodes that are simulated. If it is empty, that is this node's parent.
@export var game: Node
## Names your game and its version. Machines and replays with another one are refused.
@export var content_id: String = ""
## Up to 64 actions of the Input Map, which the session reads by itself. A second player at this
## machine uses [code]jump_2[/code] for [code]jump[/code], and so on.
@export var actions: Array[StringName] = []
## Bytes in one player's input. It counts only if there are no [member actions].
@export_range(1, 256, 1, "suffix:B") var input_size: int = 4
## The most that a saved state may take.
@export_range(1, 1048576, 1, "or_greater", "suffix:B") var max_state_size: int = 16384
## Frames between a local input and its effect. More delay means shorter rollbacks.
@export_range(0, 30) var input_delay: int = 2
## Turn it off to call [method tick] yourself.
@export var auto_tick: bool = true
## Each match is recorded to this file, such as [code]user://last.rbk[/code], which it replaces.
@export var record_path: String = ""

@export_group("Online")
## Frames that may run on a guess.
@export_range(0, 32) var max_prediction: int = 8
## Frames between comparisons of the states. With 0, desyncs go unnoticed.
@export_range(0, 600) var checksum_interval: int = 60
## How much silence loses a machine.
@export_range(1, 60, 0.1, "suffix:s") var disconnect_timeout: float = 5.0
## Play on when a machine is lost. See [method RollbackFrame.is_disconnected].
@export var continue_without_lost_players: bool = false
## Let a lost player come back, with the same [member RollbackRoom.identity]. It needs
## [member continue_without_lost_players].
@export var allow_rejoin: bool = false
## After a desync, go on from the state that most machines have. Never use it for ranked play.
@export var repair_desyncs: bool = false
## How long each machine may keep a match paused in all.
@export_range(0, 3600, 1, "suffix:s") var pause_budget: float = 0.0
## How long this machine keeps each frame from its spectators.
@export_range(0, 3600, 1, "suffix:s") var broadcast_delay: float = 0.0

## What the session is doing. It stays after [signal ended], until [method stop] or the next start.
var mode: Mode = Mode.STOPPED
## The terms of the present match, or null.
var setup: RollbackMatch
## Why the match ended. It is empty until then.
var end_reason: StringName = &""
## The next frame to simulate.
var current_frame: int:
	get:
		return _native.call(&"current_frame") if _native else 0
## The newest frame that no rollback can change, or -1.
var confirmed_frame: int:
	get:
		return _native.call(&"confirmed_frame") if _native else -1
## The number of the frame after a replay's last.
var replay_end: int = 0

var _native: RefCounted
var _room: RollbackRoom
var _watch: ScriptWatch = ScriptWatch.new()
var _local_actions: Array[Array] = []


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			OS.add_logger(_watch)
			# Unlike _process, this goes on while the tree is paused, so others still hear us.
			get_tree().process_frame.connect(_poll)
		NOTIFICATION_EXIT_TREE:
			get_tree().process_frame.disconnect(_poll)
			OS.remove_logger(_watch)
			_drop()


func _physics_process(_delta: float) -> void:
	if auto_tick and _native:
		tick()


## Starts a match between players at this machine.
func start_local(player_count: int = 2, settings: Dictionary = {}) -> Error:
	return _start(Mode.LOCAL, _make_local_setup(player_count, settings))


## As [method start_local], but every tick rolls back and compares the states. A difference emits
## [signal desynced], and ends the match.
func start_synctest(player_count: int = 2, settings: Dictionary = {}) -> Error:
	return _start(Mode.SYNCTEST, _make_local_setup(player_count, settings))


## Plays or watches the match that [param room] has announced. A room whose
## [member RollbackRoom.session] is set calls this by itself.
func start_online(room: RollbackRoom) -> Error:
	if room == null or room._waiting_match == null:
		return _refuse(ERR_UNAVAILABLE, "The room has no match that is waiting to begin.")
	var terms: RollbackMatch = room._waiting_match
	return _start(Mode.SPECTATING if terms.local_players.is_empty() else Mode.ONLINE, terms, room)


## Plays a file that [member record_path] named. It may come from anyone.
func start_replay(path: String) -> Error:
	var error: Error = _check_library()
	if error:
		return error
	if not FileAccess.file_exists(path):
		return _refuse(ERR_FILE_NOT_FOUND, "There is no file at %s." % path)
	var native: RefCounted = ClassDB.instantiate(&"RollbackNativeSession")
	var info: Variant = native.call(&"open_replay", FileAccess.get_file_as_bytes(path))
	if info == null:
		return _check(native, info)
	var metadata: PackedByteArray = info["metadata"]
	var terms: RollbackMatch = RollbackMatch._from_metadata(metadata)
	if terms == null:
		return _refuse(ERR_FILE_UNRECOGNIZED, "The addon did not record %s." % path)
	if info["problem"]:
		push_warning(info["problem"])
	terms.player_count = info["player_count"]
	replay_end = info["first_frame"] + info["frame_count"]
	return _start(Mode.REPLAY, terms, null, native)


## Leaves the match, tells the other machines, and closes the recording. It emits no signal.
func stop() -> Error:
	if _watch.watching:
		return _refuse_in_tick()
	_drop()
	return OK


## Runs one tick, which [member auto_tick] does in every physics frame.
func tick() -> Error:
	if _watch.watching:
		return _refuse_in_tick()
	if _native == null:
		return _refuse_stopped()
	if end_reason and (mode != Mode.REPLAY or end_reason == &"failed"):
		return OK
	var native: RefCounted = _native
	_read_actions()
	input_needed.emit()
	if native != _native:
		return OK
	_watch.watching = true
	var advanced: Variant = native.call(&"tick")
	_watch.watching = false
	if advanced == null or _watch.failure:
		return _fail(_watch.failure if _watch.failure else Native.message_of(native))
	var news: Variant = native.call(&"take_news")
	if news:
		_tell(native, news)
	elif native == _native:
		end_reason = &""  # A seek revives a replay.
		ticked.emit()
	return OK


## Sets a local player's input, which must fit in [member input_size] bytes. It holds until it is
## set again. With [member actions], bit 0 is the first action, and it adds to what is pressed.
func set_input(player: int, input: int) -> Error:
	if _native == null:
		return _refuse_stopped()
	return _check(_native, _native.call(&"set_input", player, input))


## The same, for exactly [member input_size] bytes.
func set_input_bytes(player: int, input: PackedByteArray) -> Error:
	return _command(&"set_input", [player, input])


## Ends the match after [param last_frame]. Call it on every machine with the same frame. For a
## knock-out, wait until [member confirmed_frame] has reached it, and pass what
## [method get_checksum_frame_after] gives.
func finish(last_frame: int) -> Error:
	return _command(&"finish", [last_frame])


## The first frame after [param frame] on which the machines compare their states.
func get_checksum_frame_after(frame: int) -> int:
	return _ask(&"checksum_frame_after", [frame], frame)


## Pauses or resumes a replay, or a match on every machine. A match needs a [member pause_budget].
func set_paused(paused: bool) -> Error:
	if mode == Mode.REPLAY:
		return _command(&"set_paused", [int(paused)])
	return _command(&"pause" if paused else &"resume", [])


## Removes a remote player's machine. The others play on.
func kick(player: int) -> Error:
	return _command(&"kick", [player])


## Changes a local player's delay during a match.
func set_player_input_delay(player: int, frames: int) -> Error:
	return _command(&"set_input_delay", [player, frames])


## The least delay that keeps rollbacks short, or -1 until the links have been measured.
func get_recommended_input_delay() -> int:
	return _ask(&"recommended_input_delay", [], -1)


## Moves a replay to the state before [param frame], in the next ticks.
func seek(frame: int) -> Error:
	return _command(&"seek", [frame])


## Pauses a replay, and moves it by [param frames] either way.
func step(frames: int = 1) -> Error:
	return _command(&"step", [frames])


## Sets a replay's frames a tick, from 1/64 to 64.
func set_speed(speed: float) -> Error:
	return _command(&"set_speed", [speed])


## Totals: [code]frames_advanced[/code], [code]rollbacks[/code], [code]frames_resimulated[/code],
## [code]max_rollback_depth[/code] and [code]stalled_ticks[/code]. At present:
## [code]predicted_frames[/code], and the player that we are [code]waiting_for[/code], or -1.
func get_stats() -> Dictionary:
	return _ask(&"stats", [], {})


## The link to a remote player: [code]connected[/code], [code]round_trip[/code] and
## [code]jitter[/code] in seconds, [code]loss[/code] from 0 to 1, our [code]lead[/code] in frames,
## [code]checksums_compared[/code] and [code]checksum_mismatches[/code].
func get_player_stats(player: int) -> Dictionary:
	return _ask(&"peer_stats", [player], {})


## While joining, catching up or seeking: [code]activity[/code], [code]done[/code] and
## [code]total[/code]. It is empty otherwise.
func get_progress() -> Dictionary:
	return _ask(&"progress", [], {})


## The checksum of the present state, as 32 hex digits.
func get_checksum() -> String:
	return _ask(&"checksum", [], "")


## After [signal desynced] in an online match, writes this machine's states and inputs to a file.
func save_incident(path: String) -> Error:
	return _command(&"save_incident", [ProjectSettings.globalize_path(path)])


## Names the nodes and properties that differ between two machines' incident files, one a line.
func compare_incidents(first_path: String, second_path: String) -> String:
	if _check_library():
		return ""
	var first: PackedByteArray = FileAccess.get_file_as_bytes(first_path)
	var second: PackedByteArray = FileAccess.get_file_as_bytes(second_path)
	var report: Variant = Native.tools().call(&"compare_incidents", first, second)
	return "" if _check(Native.tools(), report) else report


## Tests new copies of [param scene], which is the scene of [member game], for determinism. It plays
## [param frames] of random inputs at each depth of rollback, and returns when that is done. The
## result is empty if the game passed. Otherwise it says why not, and [param failure_path] gets a
## replay of the shortest inputs that show a desync.
func run_synctest(
	scene: PackedScene,
	player_count: int = 2,
	frames: int = 600,
	settings: Dictionary = {},
	failure_path: String = ""
) -> String:
	if _check_start():
		return last_error
	if scene == null or not scene.can_instantiate():
		return "The synctest needs a scene."
	var terms: RollbackMatch = _make_local_setup(player_count, settings)
	terms.random_seed = 0  # As for a replay that has no seed.
	var watch := ScriptWatch.new()
	var stage := SubViewport.new()  # It has a world of its own, and is never shown.
	stage.own_world_3d = true
	add_child(stage)
	var make_copy: Callable = func() -> Simulation:
		var copy: Node = scene.instantiate()
		stage.add_child(copy)
		return _make_simulation(copy, terms, watch)
	OS.add_logger(watch)
	watch.watching = true
	var first: Simulation = make_copy.call()
	var config: Dictionary = _make_config(first, player_count)
	config.merge({"frames": frames, "failure_path": ProjectSettings.globalize_path(failure_path)})
	first.free_game()
	var report: Variant = (
		null if watch.failure else Native.tools().call(&"run_synctest", make_copy, config)
	)
	OS.remove_logger(watch)
	stage.free()
	if watch.failure:
		return watch.failure
	return report if report != null else Native.message_of(Native.tools())


func _check_start() -> Error:
	if _watch.watching:
		return _refuse_in_tick()
	if not is_inside_tree():
		return _refuse(ERR_UNCONFIGURED, "Add the session to the scene tree before it starts.")
	if not is_instance_valid(game) and not is_same(game, null):
		return _refuse(ERR_INVALID_DATA, "The session's game was freed.")
	if actions.size() > 64:
		return _refuse(ERR_INVALID_PARAMETER, "There are more than 64 actions.")
	return _check_library()


func _start(
	new_mode: Mode, terms: RollbackMatch, room: RollbackRoom = null, native: RefCounted = null
) -> Error:
	var error: Error = _check_start()
	if error:
		return error
	if terms.player_count < 1 or terms.player_count > 16:
		return _refuse(ERR_INVALID_PARAMETER, "A match has 1 to 16 players.")
	_drop()
	_watch.failure = _find_local_actions(terms)
	_watch.watching = true
	var simulation: Simulation = _make_simulation(game if game else get_parent(), terms, _watch)
	_watch.watching = false
	if _watch.failure:
		return _refuse(ERR_INVALID_DATA, _watch.failure)
	if native == null:
		native = ClassDB.instantiate(&"RollbackNativeSession")
	error = _begin(native, new_mode, simulation, terms, room)
	if error:
		return error
	_native = native
	mode = new_mode
	setup = terms
	_room = room
	if room:
		room._waiting_match = null
		room.closed.connect(_on_room_closed)
	started.emit(terms)
	return OK


func _begin(
	native: RefCounted,
	new_mode: Mode,
	simulation: Simulation,
	terms: RollbackMatch,
	room: RollbackRoom
) -> Error:
	var config: Dictionary = _make_config(simulation, terms.player_count)
	var begun: Variant
	match new_mode:
		Mode.REPLAY:
			return _check(native, native.call(&"begin_replay", simulation, config))
		Mode.LOCAL:
			begun = native.call(&"begin_local", simulation, config)
		Mode.SYNCTEST:
			begun = native.call(&"begin_synctest", simulation, config)
		_:
			begun = native.call(&"begin_online", simulation, config, room._native)
	if begun == null or (record_path.is_empty() and room == null):
		return _check(native, begun)
	var metadata: Variant = terms._to_metadata()
	if metadata == null:
		return _check(Native.tools(), metadata)
	var path: String = ProjectSettings.globalize_path(record_path)
	return _check(native, native.call(&"record", path, metadata))


func _make_local_setup(player_count: int, settings: Dictionary) -> RollbackMatch:
	var terms := RollbackMatch.new()
	terms.player_count = player_count
	terms.random_seed = randi()
	terms.settings = settings
	terms.local_players.assign(range(clampi(player_count, 0, 16)))
	return terms


func _make_simulation(root: Node, terms: RollbackMatch, watch: ScriptWatch) -> Simulation:
	var frame := RollbackFrame.new(terms.player_count, _get_input_size(), actions)
	return Simulation.new(root, terms._duplicate(), frame, watch)


func _get_input_size() -> int:
	return (actions.size() + 7) >> 3 if actions else input_size


func _make_config(simulation: Simulation, player_count: int) -> Dictionary:
	var digest: String = "" if simulation.has_own_bytes() else " " + simulation.digest(actions)
	return {
		"player_count": player_count,
		"content_id": content_id + digest,
		"fps": Engine.physics_ticks_per_second,
		"input_size": _get_input_size(),
		"keep_taps": not actions.is_empty(),
		"max_state_size": max_state_size,
		"input_delay": input_delay,
		"max_prediction": max_prediction,
		"checksum_interval": checksum_interval,
		"disconnect_timeout": disconnect_timeout,
		"continue_without_lost_players": continue_without_lost_players,
		"allow_rejoin": allow_rejoin,
		"repair_desyncs": repair_desyncs,
		"pause_budget": pause_budget,
		"broadcast_delay": broadcast_delay,
		"seek_slice": 240,
	}


# Returns the problem, if there is one. Only the first player must have every action.
func _find_local_actions(terms: RollbackMatch) -> String:
	_local_actions.clear()
	for index: int in terms.local_players.size() if actions else 0:
		var names: Array[StringName] = []
		for action: StringName in actions:
			var own: StringName = (
				action if index == 0 else StringName("%s_%d" % [action, index + 1])
			)
			if index == 0 and not InputMap.has_action(own):
				return 'The action "%s" is not in the Input Map.' % own
			names.append(own if InputMap.has_action(own) else &"")
		_local_actions.append(names)
	return ""


func _read_actions() -> void:
	for index: int in _local_actions.size():
		var input: int = 0
		var bit: int = 1
		for action: StringName in _local_actions[index]:
			# The second test catches a tap that is over before this tick.
			if action and (Input.is_action_pressed(action) or Input.is_action_just_pressed(action)):
				input |= bit
			bit <<= 1
		_native.call(&"set_input", setup.local_players[index], input)


func _poll() -> void:
	if _room and not _watch.watching:
		_native.call(&"poll")


# Any handler may stop the session or start another, and the rest is then out of date.
func _tell(native: RefCounted, news: Variant) -> void:
	if news["recording_error"]:
		_refuse(ERR_FILE_CANT_WRITE, str(news["recording_error"]))
	for record: Dictionary in news["effects"]:
		var effect := RollbackEffect.new(record)
		if native == _native:
			(effect_started if effect.action == &"start" else effect_changed).emit(effect)
	for event: Dictionary in news["events"]:
		if native == _native:
			_tell_event(event)
	var reason: StringName = news["end_reason"]
	if native != _native or (reason and reason == end_reason):
		return
	end_reason = reason
	ticked.emit()
	if reason and native == _native:
		ended.emit(reason)


func _tell_event(event: Dictionary) -> void:
	if event["kind"] == "desync_detected":
		var is_test: bool = mode == Mode.SYNCTEST
		desynced.emit(
			event["frame"], _native.call(&"synctest_failure") if is_test else event["text"]
		)
	elif event["kind"] == "disconnected":
		player_disconnected.emit(event["player"], StringName(str(event["reason"])))
	event_received.emit(event)


func _fail(message: String) -> Error:
	_drop()
	end_reason = &"failed"
	_refuse(FAILED, message)
	failed.emit(message)
	ended.emit(&"failed")
	return FAILED


func _on_room_closed() -> void:
	var was_playing: bool = end_reason.is_empty()
	_drop()
	if was_playing:
		end_reason = &"left"
		ended.emit(end_reason)


func _drop() -> void:
	if _room:
		_room.closed.disconnect(_on_room_closed)
	if _native:
		_native.call(&"close")
	_room = null
	_native = null
	mode = Mode.STOPPED
	setup = null
	end_reason = &""


func _command(method: StringName, arguments: Array) -> Error:
	var native: RefCounted = _native
	return _check(native, native.callv(method, arguments)) if native else _refuse_stopped()


func _ask(method: StringName, arguments: Array, otherwise: Variant) -> Variant:
	var native: RefCounted = _native
	if native == null:
		_refuse_stopped()
		return otherwise
	var answer: Variant = native.callv(method, arguments)
	return otherwise if _check(native, answer) else answer


func _refuse_stopped() -> Error:
	return _refuse(ERR_UNCONFIGURED, "The session has not started, or has been stopped.")


func _refuse_in_tick() -> Error:
	return _refuse(
		ERR_BUSY, "This cannot be called during a tick. Call it from the `ticked` signal."
	)
