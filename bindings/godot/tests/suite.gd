extends Node
## The base of a suite. A test also fails if Godot logs an error that the test did not expect.

const Counter := preload("games/counter.gd")

## bindings/godot/check runs a relay here, in a network namespace of its own.
const RELAY: String = "127.0.0.1:7500"

var _problems: PackedStringArray = []
var _checks: int = 0
var _log := ErrorLog.new()


class ErrorLog:
	extends Logger
	var errors: PackedStringArray = []

	func _log_error(
		_function: String,
		file: String,
		line: int,
		code: String,
		rationale: String,
		_editor_notify: bool,
		_error_type: int,
		_script_backtraces: Array[ScriptBacktrace]
	) -> void:
		errors.append("%s %s (%s:%d)" % [code, rationale, file, line])


func run(test: String) -> PackedStringArray:
	OS.add_logger(_log)
	await call(test)
	for child: Node in get_children():
		child.free()
	OS.remove_logger(_log)
	Engine.physics_ticks_per_second = 60
	if _checks == 0:
		_problems.append("It checked nothing.")
	return _problems + _log.errors


func check(condition: bool, what: String = "") -> bool:
	_checks += 1
	if not condition:
		var callers: Array = get_stack().filter(
			func(entry: Dictionary) -> bool: return str(entry["source"]).ends_with("_test.gd")
		)
		_problems.append("%s %s" % [what, callers.slice(0, 2)])
	return condition


func equal(actual: Variant, wanted: Variant) -> bool:
	var same: bool = typeof(actual) == typeof(wanted) and actual == wanted
	return check(same, "" if same else "%s is not %s" % [var_to_str(actual), var_to_str(wanted)])


func contains(text: String, part: String) -> void:
	check(part in text, '"%s" lacks "%s"' % [text, part])


## Checks that errors were logged since the last call, and that each has [param part] in it.
func logged(part: String) -> void:
	check(not _log.errors.is_empty(), 'No error with "%s" was logged' % part)
	for error: String in _log.errors:
		contains(error, part)
	_log.errors.clear()


func refused(error: Error, code: Error, part: String) -> void:
	equal(error, code)
	logged(part)


## The limit only ends a test that would hang.
func until(condition: Callable) -> bool:
	var limit: int = Time.get_ticks_msec() + 30_000
	while not condition.call() and Time.get_ticks_msec() < limit:
		await get_tree().process_frame
	var came: bool = condition.call()
	return check(came, "It waited in vain.")


## Returns an array that gets the arguments of each emission.
func collect(source: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	source.connect(func(...arguments: Array) -> void: emissions.append(arguments))
	return emissions


## A session that ticks on request, with a new game as its `game`.
func make_session(game: Node = Counter.new()) -> RollbackSession:
	var session := RollbackSession.new()
	session.game = game
	session.auto_tick = false
	session.add_child(game)
	add_child(session)
	return session


func play(session: RollbackSession, ticks: int) -> void:
	for _tick: int in ticks:
		press_something(session)
		session.tick()


func press_something(session: RollbackSession) -> void:
	for player: int in session.setup.local_players:
		session.set_input(player, ((session.current_frame >> 2) * 37 + player * 101) % 256)


## A room on loopback, whose session plays by itself.
func make_machine() -> RollbackRoom:
	var room := RollbackRoom.new()
	room.relay = RELAY
	room.bind_address = "127.0.0.1:0"
	room.max_members = 4
	room.session = make_session()
	room.session.auto_tick = true
	room.session.input_needed.connect(press_something.bind(room.session))
	add_child(room)
	return room


## Has the first room host, and the others join it in order.
func gather(rooms: Array[RollbackRoom]) -> void:
	equal(rooms[0].host(), OK)
	await until(func() -> bool: return not rooms[0].invite.is_empty())
	for room: RollbackRoom in rooms.slice(1):
		equal(room.join(rooms[0].invite), OK)
		await until(func() -> bool: return room.own_id in rooms[0].members)
	for room: RollbackRoom in rooms:
		await until(func() -> bool: return room.members.size() == rooms.size())


## Finishes a match after `frames` more, and checks that all machines end with one state.
func finish_together(rooms: Array[RollbackRoom], frames: int) -> void:
	for room: RollbackRoom in rooms:
		await until(func() -> bool: return room.session.setup and not room.session.end_reason)
	var last: int = rooms[0].session.current_frame + frames
	for room: RollbackRoom in rooms:
		if room.session.mode == RollbackSession.Mode.ONLINE:
			equal(room.session.finish(last), OK)
	for room: RollbackRoom in rooms:
		await until(func() -> bool: return room.session.end_reason != &"")
		equal(room.session.end_reason, &"finished")
		equal(room.session.current_frame, last + 1)
		equal(room.session.get_checksum(), rooms[0].session.get_checksum())
