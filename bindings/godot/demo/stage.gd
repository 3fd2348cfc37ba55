extends Node2D
## Draws the floor and the score, and plays the sparks. It only reads the game.

const Disc := preload("disc.gd")
const Rink := preload("rink.gd")

const LINE := Color(0.42, 0.5, 0.95)

@export var rink: Rink

var _sparks: Dictionary[int, CPUParticles2D] = {}
var _shown_goals: Array[int] = []


func _draw() -> void:
	var half := Vector2(Rink.HALF_SIZE)
	var boards := StyleBoxFlat.new()
	boards.bg_color = Color(0.06, 0.07, 0.16)
	boards.border_color = LINE
	boards.shadow_color = Color(LINE, 0.22)
	boards.shadow_size = 22
	boards.set_border_width_all(3)
	boards.set_corner_radius_all(18)
	draw_style_box(boards, Rect2(-half, half * 2).grow(3))
	for x: int in range(-400, 401, 40):
		for y: int in range(-180, 181, 40):
			draw_circle(Vector2(x, y), 1.3, Color(LINE, 0.25), true, -1, true)
	draw_line(Vector2(0, -half.y), Vector2(0, -64), Color(LINE, 0.5), 2)
	draw_line(Vector2(0, half.y), Vector2(0, 64), Color(LINE, 0.5), 2)
	draw_circle(Vector2.ZERO, 64, Color(LINE, 0.5), false, 2, true)
	for player: int in 2:
		_draw_end(player, half)


func show_state() -> void:
	for disc: Disc in rink.strikers + [rink.puck]:
		disc.show_state()
	if rink.goals != _shown_goals:
		_shown_goals = rink.goals.duplicate()
		queue_redraw()


func start_effect(effect: RollbackEffect) -> void:
	var is_goal: bool = effect.kind == Rink.Cue.GOAL
	var sparks := CPUParticles2D.new()
	sparks.position = Vector2(effect.payload.x, effect.payload.y)
	sparks.color = LINE if effect.kind == Rink.Cue.WALL else rink.strikers[effect.source].color
	sparks.color_ramp = Gradient.new()
	sparks.color_ramp.colors = [Color(1.6, 1.6, 1.6), Color(1, 1, 1, 0)]
	sparks.amount = 140 if is_goal else 36
	sparks.lifetime = 0.9 if is_goal else 0.45
	sparks.initial_velocity_min = 60
	sparks.initial_velocity_max = 460 if is_goal else 320
	sparks.scale_amount_min = 2
	sparks.scale_amount_max = 5
	sparks.spread = 180
	sparks.gravity = Vector2.ZERO
	sparks.explosiveness = 1
	sparks.one_shot = true
	sparks.finished.connect(_remove_sparks.bind(effect.handle))
	_sparks[effect.handle] = sparks
	add_child(sparks)


func change_effect(effect: RollbackEffect) -> void:
	if effect.action == &"cancel":
		_remove_sparks(effect.handle)


func _remove_sparks(handle: int) -> void:
	if _sparks.has(handle):
		_sparks[handle].queue_free()
		_sparks.erase(handle)


func _draw_end(player: int, half: Vector2) -> void:
	var side: int = player * 2 - 1
	var color: Color = rink.strikers[player].color
	var mouth := Vector2(side * (half.x + 1.5), 0)
	var post := Vector2(0, Rink.HALF_GOAL)
	draw_arc(mouth, 104, (player - 0.5) * PI, (player + 0.5) * PI, 48, Color(color, 0.45), 2, true)
	for glow: int in 8:
		draw_line(mouth - post, mouth + post, Color(color, 0.06), 8 + glow * 4)
	draw_line(mouth - post, mouth + post, color, 7)
	var score: String = str(rink.goals[player])
	var corner := Vector2(side * 62 - 40, -half.y - 22)
	draw_string(ThemeDB.fallback_font, corner, score, HORIZONTAL_ALIGNMENT_CENTER, 80, 52, color)
	for goal: int in Rink.GOALS_TO_WIN:
		var pip := Vector2(side * (116 + goal * 20), -half.y - 41)
		draw_circle(
			pip, 5, Color(color, 1.0 if goal < rink.goals[player] else 0.18), true, -1, true
		)
