extends Node
## The game that README.md describes.

enum { FRAME, MIX, POSITION }

var state: PackedInt32Array = [0, 1, 0, 0, 0]


static func input_for(frame: int, slot: int) -> int:
	@warning_ignore("integer_division")
	return (frame / 5 * 37 + slot * 101) % 256


func _rollback_process(frame: RollbackFrame) -> void:
	for slot: int in 3:
		var position: int = (
			state[POSITION + slot] + (frame.get_input(slot) & 255) + (state[MIX] & 7)
		)
		state[POSITION + slot] = position % 10007
		state[MIX] = (state[MIX] * 31 + position % 10007) % 1000003
	state[FRAME] += 1
