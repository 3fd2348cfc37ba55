extends Node
## Its plain arrays and dictionary change their element types in the first frame.

const NUMBERS: Array[int] = [1, 2]
const POINTS: Dictionary[String, int] = {"a": 1}

var order: Array = []
var cards: Array = NUMBERS.duplicate()
var scores: Dictionary = {}
var drift: int = 0


func _init() -> void:
	var state := RollbackState.new()
	state.properties = ["order", "cards", "scores", "drift"]
	add_child(state)


func _rollback_process(_frame: RollbackFrame) -> void:
	order = NUMBERS.duplicate()
	cards = ["ace"]
	scores = POINTS.duplicate()
