extends RefCounted
## The nodes of one game in one match. The native library calls the methods after [method _init].

const Native := preload("native.gd")
const ScriptWatch := preload("script_watch.gd")

var _game: Node
var _watch: ScriptWatch
var _frame: RollbackFrame
var _steps: Array[Callable] = []
var _properties: Array[Dictionary] = []


## Sets the game up for a match. Any problem is then in [param watch].
func _init(game: Node, setup: RollbackMatch, frame: RollbackFrame, watch: ScriptWatch) -> void:
	_game = game
	_frame = frame
	_watch = watch
	for node: Node in _list_nodes(game):
		if node is RollbackState:
			(node as RollbackState)._rewind()
	if game.has_method(&"_rollback_start"):
		game.call(&"_rollback_start", setup)
	for node: Node in _list_nodes(game):
		if node.has_method(&"_rollback_process"):
			_steps.append(Callable(node, &"_rollback_process"))
		if node is RollbackState and node != game:
			_add_properties(node as RollbackState)
	_check_parts()


## Differs between games whose states or inputs do not mean the same.
func digest(actions: Array[StringName]) -> String:
	var names: PackedStringArray = PackedStringArray(actions)
	for property: Dictionary in _properties:
		names.append(str(property["name"]))
	return " ".join(names).sha256_text().left(8)


func list_properties() -> Array[Dictionary]:
	return _properties


func has_own_bytes() -> bool:
	return _game.has_method(&"_rollback_save")


## Returns whether there are cues, or null after a failure.
func advance(
	number: int, inputs: PackedByteArray, disconnected: int, resimulating: bool
) -> Variant:
	_frame._begin(number, inputs, disconnected, resimulating)
	for step: Callable in _steps:
		if step.is_valid():
			step.call(_frame)
		else:
			fail("A node with _rollback_process was freed during the match. Hide it instead.")
		if _watch.failure:
			return null
	return not _frame._cues.is_empty()


func get_cues() -> PackedInt32Array:
	return _frame._cues


func save_bytes() -> Variant:
	var bytes: Variant = _game.call(&"_rollback_save")
	if bytes is not PackedByteArray:
		fail("_rollback_save must return a PackedByteArray.")
	return null if _watch.failure else bytes


func load_bytes(bytes: PackedByteArray) -> bool:
	_game.call(&"_rollback_load", bytes)
	return _watch.failure.is_empty()


func accepts_bytes(bytes: PackedByteArray) -> Variant:
	return not _game.has_method(&"_rollback_is_valid") or _game.call(&"_rollback_is_valid", bytes)


func fail(message: String) -> void:
	_watch.fail(message)


## For the copies of a scene that the synctest makes.
func free_game() -> void:
	_game.free()


# In the order of the tree, which is the same on every machine.
func _list_nodes(node: Node) -> Array[Node]:
	var nodes: Array[Node] = []
	if not node.is_queued_for_deletion():
		nodes.append(node)
		for child: Node in node.get_children():
			nodes.append_array(_list_nodes(child))
	return nodes


# Its path from the game. A name that Godot made up differs between machines, so it is not used.
func _name_node(node: Node) -> String:
	var is_made_up: bool = node.name.begins_with("@")
	if node == _game:
		return "Game" if is_made_up else str(node.name)
	var own: String = (
		"%s#%d" % [node.get_class(), node.get_index()] if is_made_up else str(node.name)
	)
	return own if node.get_parent() == _game else "%s/%s" % [_name_node(node.get_parent()), own]


func _add_properties(state: RollbackState) -> void:
	var prefix: String = _name_node(state.get_parent())
	for path: String in state.properties:
		var property: Dictionary = state._find(path)
		var label: String = "%s:%s" % [prefix, path]
		if property.is_empty():
			fail("%s is listed in a RollbackState, but there is no such property." % label)
			return
		var object: Object = property["object"]
		if Native.tools().call(&"encode", object.get(str(property["name"]))) == null:
			fail("%s cannot be saved. %s" % [label, Native.message_of(Native.tools())])
		property["label"] = label
		_properties.append(property)


func _check_parts() -> void:
	if _steps.is_empty():
		fail("Neither %s nor any node below it has a _rollback_process method." % _name_node(_game))
	elif has_own_bytes() != _game.has_method(&"_rollback_load"):
		fail("%s needs both _rollback_save and _rollback_load, or neither." % _name_node(_game))
	elif has_own_bytes() and not _properties.is_empty():
		fail(
			"%s has _rollback_save, so it cannot have RollbackState nodes too." % _name_node(_game)
		)
	elif not has_own_bytes() and _properties.is_empty():
		fail(
			(
				"%s has no state. Add a RollbackState node, and list its properties."
				% _name_node(_game)
			)
		)
