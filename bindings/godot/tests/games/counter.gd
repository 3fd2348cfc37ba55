extends Node
## A small game with a node below it. Tests plant bugs in it through `hook` and the settings.

var total: int = 0
var history: Array[int] = []
var bag: Dictionary = {}
var anything: Variant = null
var dice := RandomNumberGenerator.new()
var gone: int = 0

var ship := Node2D.new()
var state := RollbackState.new()
var hook: Callable
var bug: String = ""
var unsaved: int = 0


func _init() -> void:
	name = "Counter"
	state.properties = ["total", "history", "bag", "anything", "dice:state", "gone"]
	add_child(state)
	var fleet := Node.new()
	fleet.name = "Fleet"
	add_child(fleet)
	ship.name = "Ship"
	fleet.add_child(ship)
	var ship_state := RollbackState.new()
	ship_state.properties = ["position"]
	ship.add_child(ship_state)


func _rollback_start(setup: RollbackMatch) -> void:
	dice.seed = setup.random_seed
	total += setup.settings.get("head_start", 0)
	bug = setup.settings.get("bug", "")


func _rollback_process(frame: RollbackFrame) -> void:
	for player: int in frame.player_count:
		total = (total * 31 + frame.get_input(player) + dice.randi_range(0, 9)) % 1000003
		gone += int(frame.is_disconnected(player))
	history.append(total)
	if history.size() > 3:
		history.pop_front()
	bag[total % 3] = str(total)
	ship.position.x += total % 5
	if frame.number % 10 == 0:
		frame.cue(7, 1, Vector4i(frame.number, 0, 0, -4))
	if frame.number == 20:
		_misbehave()
	if hook:
		hook.call(frame)


func _misbehave() -> void:
	match bug:
		"unsaved":
			unsaved += 1
			ship.position.y = unsaved
		"random":
			bag["luck"] = [0, randi()]
		"index":
			total = history[99]
		"object":
			anything = [ship]
