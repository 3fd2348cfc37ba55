class_name RollbackEffect
extends RefCounted
## A sound or a spark that [method RollbackFrame.cue] asked for.

## [code]start[/code], [code]cancel[/code], [code]update[/code] or [code]resume[/code].
var action: StringName
## The same for every action on one effect.
var handle: int
## As given to [method RollbackFrame.cue].
var kind: int
## As given to [method RollbackFrame.cue].
var source: int
## As last given to [method RollbackFrame.cue].
var payload: Vector4i
## How many frames ago it began. Skip that far into it.
var age: int


func _init(record: Dictionary) -> void:
	action = record["action"]
	handle = record["handle"]
	kind = record["kind"]
	source = record["source"]
	payload = record["payload"]
	age = record["age"]
