class_name RollbackFrame
extends RefCounted
## One frame to simulate, which every [code]_rollback_process[/code] gets. Do not keep it.

## The frame's number, from 0.
var number: int = 0
## The number of players.
var player_count: int = 0
## True if this frame is being corrected or sought. The state must not depend on it.
var resimulating: bool = false

var _input_size: int
var _bits: Dictionary[StringName, int] = {}
var _inputs: PackedByteArray
var _disconnected: int = 0
var _cues: PackedInt32Array = []


func _init(players: int, input_size: int, actions: Array[StringName]) -> void:
	player_count = players
	_input_size = input_size
	for bit: int in actions.size():
		_bits[actions[bit]] = bit


## Whether [param player] holds one of the session's [member RollbackSession.actions].
func is_pressed(player: int, action: StringName) -> bool:
	assert(_bits.has(action), "The action is not one of the RollbackSession's actions.")
	assert(player >= 0 and player < player_count, "There is no such player.")
	var bit: int = _bits[action]
	return _inputs[player * _input_size + (bit >> 3)] & (1 << (bit & 7)) != 0


## Returns -1, 0 or 1.
func get_axis(player: int, negative: StringName, positive: StringName) -> int:
	return int(is_pressed(player, positive)) - int(is_pressed(player, negative))


## What [method RollbackSession.set_input] was given. Another machine can send any value.
func get_input(player: int) -> int:
	assert(player >= 0 and player < player_count, "There is no such player.")
	var input: int = 0
	for index: int in mini(_input_size, 8):
		input |= _inputs[player * _input_size + index] << (8 * index)
	return input


## What [method RollbackSession.set_input_bytes] was given.
func get_input_bytes(player: int) -> PackedByteArray:
	assert(player >= 0 and player < player_count, "There is no such player.")
	return _inputs.slice(player * _input_size, (player + 1) * _input_size)


## True if the player has gone, and their last input repeats. Every machine agrees on this.
func is_disconnected(player: int) -> bool:
	return _disconnected & (1 << player) != 0


## Asks for a sound or a spark. The session emits [signal RollbackSession.effect_started] once for
## it, however often the frame runs. [param kind] and [param source] are your own numbers for what
## happened and to whom. [param payload] holds what a rollback may correct, such as a position.
func cue(kind: int, source: int = 0, payload: Vector4i = Vector4i.ZERO) -> void:
	_cues.append_array([kind, source, payload.x, payload.y, payload.z, payload.w])


func _begin(frame: int, inputs: PackedByteArray, disconnected: int, again: bool) -> void:
	number = frame
	resimulating = again
	_inputs = inputs
	_disconnected = disconnected
	_cues.clear()
