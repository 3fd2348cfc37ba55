extends SceneTree
## The Godot machine of the match that README.md describes. Its options come after `--`.

const Game := preload("game.gd")

var _game := Game.new()
var _session := RollbackSession.new()
var _room := RollbackRoom.new()


func _initialize() -> void:
	var options: Dictionary[String, String] = {}
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	for index: int in range(1, arguments.size(), 2):
		options[arguments[index - 1]] = arguments[index]
	if not options.has_all(["--relay", "--frames", "--loss", "--invite"]):
		_stop("usage: -- --relay ADDRESS --frames COUNT --loss PERCENT --invite TEXT")
		return

	_session.game = _game
	_session.content_id = "engines-1"
	_session.max_state_size = 20
	_session.started.connect(_finish_after.bind(int(options["--frames"])).unbind(1))
	_session.input_needed.connect(_set_input)
	_session.desynced.connect(func(_frame: int, report: String) -> void: _stop(report))
	_session.ended.connect(_on_ended)
	_room.session = _session
	_room.relay = options["--relay"]
	_room.bind_address = "127.0.0.1:0"
	_room.simulated_delay = 40
	_room.simulated_loss = float(options["--loss"])
	_room.failed.connect(_on_room_failed)
	for node: Node in [_game, _session, _room]:
		root.add_child(node)
	await process_frame
	if _room.join(options["--invite"]):
		quit(1)


func _finish_after(frames: int) -> void:
	_session.finish(frames - 1)


func _set_input() -> void:
	var slot: int = _session.setup.local_players[0]
	_session.set_input(slot, Game.input_for(_session.current_frame, slot))


# The host may finish, and so close the room, a moment before this machine does.
func _on_room_failed(message: String) -> void:
	if _session.mode == RollbackSession.Mode.STOPPED:
		_stop(message)


func _on_ended(reason: StringName) -> void:
	if reason != &"finished":
		_stop("The match ended as %s." % reason)
		return
	print("rollbacks: ", _session.get_stats()["rollbacks"])
	print("final state: %d %d %d %d %d" % Array(_game.state))
	print("final checksum: ", _session.get_checksum())
	quit()


func _stop(message: String) -> void:
	printerr(message)
	_session.auto_tick = false
	quit(1)
