extends "suite.gd"
## The playable project, through its buttons and keys.

const Rink := preload("res://rink.gd")
const MAIN: PackedScene = preload("res://main.tscn")


func test_the_rink_passes_the_synctest() -> void:
	var session: RollbackSession = _open().get_node("Session")
	equal(session.run_synctest(preload("res://rink.tscn"), 2, 120), "")


func test_a_local_match_is_won_and_replayed() -> void:
	var main: Node = _open()
	var session: RollbackSession = main.get_node("Session")
	var rink: Rink = session.game
	session.auto_tick = false
	rink.goals[0] = Rink.GOALS_TO_WIN - 1
	seed(1)  # A local match takes its seed from randi().
	_press(main, "Local")
	var ticks: int = 0
	while not session.end_reason and ticks < 3000:
		ticks += 1
		_chase(session, rink)
		session.tick()
	if not equal(rink.goals[0], Rink.GOALS_TO_WIN):
		return
	contains((main.get_node("%Status") as Label).text, "wins")
	var end: String = session.get_checksum()
	_press(main, "Replay")
	session.set_speed(64)
	play(session, (session.replay_end >> 6) + 2)
	equal([session.end_reason, session.get_checksum()], [&"finished", end])


func test_two_menus_meet_at_a_relay() -> void:
	var mains: Array[Node] = [_open(), _open()]
	for main: Node in mains:
		(main.get_node("%Relay") as LineEdit).text = RELAY
		(main.get_node("Session") as RollbackSession).record_path = ""
	var invite: LineEdit = mains[0].get_node("%Invite")
	_press(mains[0], "Host")
	await until(func() -> bool: return not invite.text.is_empty())
	(mains[1].get_node("%Invite") as LineEdit).text = invite.text
	_press(mains[1], "Join")
	await finish_together([mains[0].get_node("Room"), mains[1].get_node("Room")], 40)


func _open() -> Node:
	var main: Node = MAIN.instantiate()
	add_child(main)
	return main


func _press(main: Node, button: String) -> void:
	(main.find_child(button) as Button).pressed.emit()


# Blue runs at the puck, and Pink keeps out of the way. The bits are in the order of the actions.
func _chase(session: RollbackSession, rink: Rink) -> void:
	var way: Vector2i = rink.puck.place - rink.strikers[0].place
	session.set_input(0, (1 if way.x < 0 else 2) | (4 if way.y < 0 else 8))
	session.set_input(1, 4)
