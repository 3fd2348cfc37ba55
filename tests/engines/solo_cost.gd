extends SceneTree
## What a tick costs in Godot. solo_cost.cpp does the same work.

const Game := preload("game.gd")
const Rules := preload("rules.gd")

const ROUNDS: int = 5


func _initialize() -> void:
	await process_frame
	for synctest: bool in [false, true]:
		_measure("own bytes", Game.new(), synctest)
		var listed := Rules.new()
		var state := RollbackState.new()
		state.properties = ["state"]
		listed.add_child(state)
		_measure("RollbackState", listed, synctest)
	quit()


func _measure(label: String, game: Rules, synctest: bool) -> void:
	var ticks: int = 10_000 if synctest else 100_000
	var session := RollbackSession.new()
	session.game = game
	session.max_state_size = 32
	session.max_prediction = 2
	root.add_child(game)
	root.add_child(session)
	if session.start_synctest(3) if synctest else session.start_local(3):
		quit(1)
	var least: int = 1 << 62
	for _round: int in ROUNDS:
		var start: int = _read_thread_time()
		for _tick: int in ticks:
			session.set_input(0, Rules.input_for(session.current_frame, 0))
			session.tick()
		least = mini(least, _read_thread_time() - start)
	print(
		(
			"%s, Godot with %s: %d ns a tick; %d frames were run again, and the mix is %d"
			% [
				"Synctest" if synctest else "Local",
				label,
				float(least) / ticks,
				session.get_stats()["frames_resimulated"],
				game.state[Rules.MIX]
			]
		)
	)


# In nanoseconds. A sleep makes Linux bring the figure up to date.
func _read_thread_time() -> int:
	OS.delay_usec(1)
	return int(
		FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line().split(" ")[0]
	)
