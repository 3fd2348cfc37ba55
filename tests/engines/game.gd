extends "rules.gd"
## It saves its own bytes, so that they equal those of the other engines.


func _rollback_save() -> PackedByteArray:
	return state.to_byte_array()


func _rollback_load(bytes: PackedByteArray) -> void:
	state = bytes.to_int32_array()


func _rollback_is_valid(bytes: PackedByteArray) -> bool:
	return bytes.size() == 20
