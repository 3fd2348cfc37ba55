extends "suite.gd"
## The project of docs/godot.md. bindings/godot/check takes its scripts from that page.


func test_the_guide_leads_to_an_online_match() -> void:
	var scene: PackedScene = load("res://tests/guide/main.tscn")
	var mains: Array[Node] = [scene.instantiate(), scene.instantiate()]
	var rooms: Array[RollbackRoom] = []
	for main: Node in mains:
		add_child(main)
		rooms.append(main.get_node("RollbackRoom"))
	var invite: LineEdit = mains[0].get_node("Invite")
	(mains[0].get_node("Host") as Button).pressed.emit()
	await until(func() -> bool: return not invite.text.is_empty())
	(mains[1].get_node("Invite") as LineEdit).text_submitted.emit(invite.text)
	Input.action_press(&"ui_right")
	for room: RollbackRoom in rooms:
		await until(func() -> bool: return room.session.mode == RollbackSession.Mode.ONLINE)
	await finish_together(rooms, 40)
	Input.action_release(&"ui_right")
	check((mains[0].get_node("Game/Two") as Node2D).position.x > 500)
	equal(mains[0].call(&"find_desyncs"), "")
	var game: PackedScene = load("res://tests/guide/game.tscn")
	var faulty: Node = game.instantiate()
	(faulty.get_node("One/RollbackState") as RollbackState).properties = ["position"]
	game = PackedScene.new()
	game.pack(faulty)
	faulty.free()
	contains(
		rooms[0].session.run_synctest(game, 2, 200), "frame 1: One:position.x was 199, then 198"
	)
