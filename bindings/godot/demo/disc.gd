extends Node2D
## A striker or the puck. It moves in whole numbers, which every machine computes alike.

## Steps in a pixel.
const UNIT: int = 256
const TRAIL_LENGTH: int = 14

@export var radius: int = 30
@export var mass: int = 3
@export var color: Color = Color.WHITE

var place: Vector2i
var velocity: Vector2i
var dash_wait: int = 0

var _trail: PackedVector2Array = []


func _draw() -> void:
	for index: int in _trail.size():
		var share: float = float(index + 1) / TRAIL_LENGTH
		draw_circle(_trail[index] - position, radius * share * 0.9, Color(color, 0.09 * share))
	for ring: int in 10:
		draw_circle(Vector2.ZERO, radius + 2.0 * (10 - ring), Color(color, 0.028))
	draw_circle(Vector2.ZERO, radius, color.darkened(0.72))
	draw_circle(Vector2.ZERO, radius - 1.5, color, false, 3.0, true)
	draw_circle(
		Vector2.ZERO, radius * 0.42, Color(color, 0.3 if dash_wait else 1.0), true, -1, true
	)


func put(pixel: Vector2i) -> void:
	place = pixel * UNIT
	velocity = Vector2i.ZERO


## Moves the picture to the state. Nothing here is rolled back.
func show_state() -> void:
	position = Vector2(place) / UNIT
	_trail.append(position)
	if _trail.size() > TRAIL_LENGTH:
		_trail.remove_at(0)
	queue_redraw()
