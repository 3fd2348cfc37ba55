extends Node
## A game that saves and loads by itself.

var state: Variant = PackedByteArray([0, 0])
var last_input: PackedByteArray = []


func _rollback_process(frame: RollbackFrame) -> void:
	last_input = frame.get_input_bytes(frame.player_count - 1)
	if state is PackedByteArray:
		state[0] += last_input[0] + 1


func _rollback_save() -> Variant:
	return state


func _rollback_load(bytes: PackedByteArray) -> void:
	state = bytes
