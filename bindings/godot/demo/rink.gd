extends Node2D
## The rules of the game. All that they change is listed in the RollbackState nodes of this scene.

@warning_ignore_start("integer_division")

enum Cue { HIT, WALL, GOAL }

const Disc := preload("disc.gd")

const HALF_SIZE := Vector2i(420, 200)
const HALF_GOAL: int = 72
const GOALS_TO_WIN: int = 5
const PUSH: int = 150
const DASH: int = 2300
const TOP_SPEED: int = 4200

var goals: Array[int] = [0, 0]
var serve_wait: int = 0
var won_at: int = -1
var dice := RandomNumberGenerator.new()

@onready var strikers: Array[Disc] = [$Left, $Right]
@onready var puck: Disc = $Puck


func _rollback_start(setup: RollbackMatch) -> void:
	dice.seed = setup.random_seed
	_line_up()


func _rollback_process(frame: RollbackFrame) -> void:
	for player: int in mini(frame.player_count, 2):
		_steer(strikers[player], frame, player)
	if won_at < 0 and serve_wait > 0:
		serve_wait -= 1
		if serve_wait == 0:
			puck.velocity = Vector2i(dice.randi_range(-300, 300), dice.randi_range(-700, 700))
	elif won_at < 0:
		_move_puck(frame)
	_collide(strikers[0], strikers[1])


func _line_up() -> void:
	strikers[0].put(Vector2i(-280, 0))
	strikers[1].put(Vector2i(280, 0))
	puck.put(Vector2i.ZERO)
	serve_wait = 45


func _steer(striker: Disc, frame: RollbackFrame, player: int) -> void:
	var way := Vector2i(
		frame.get_axis(player, &"left", &"right"), frame.get_axis(player, &"up", &"down")
	)
	var push: int = PUSH
	striker.dash_wait = maxi(striker.dash_wait - 1, 0)
	if way and striker.dash_wait == 0 and frame.is_pressed(player, &"dash"):
		push = DASH
		striker.dash_wait = 50
	if way.x and way.y:
		push = push * 7 / 10
	striker.velocity = (striker.velocity + way * push) * 9 / 10
	striker.place += striker.velocity
	_bounce(striker, false)


func _move_puck(frame: RollbackFrame) -> void:
	puck.velocity = (puck.velocity * 253 / 256).clampi(-TOP_SPEED, TOP_SPEED)
	puck.place += puck.velocity
	for player: int in 2:
		if _collide(strikers[player], puck):
			_cue(frame, Cue.HIT, player)
	if _bounce(puck, absi(puck.place.y) < HALF_GOAL * Disc.UNIT):
		_cue(frame, Cue.WALL, 0)
	if absi(puck.place.x) > HALF_SIZE.x * Disc.UNIT:
		var scorer: int = 0 if puck.place.x > 0 else 1
		_cue(frame, Cue.GOAL, scorer)
		goals[scorer] += 1
		if goals[scorer] == GOALS_TO_WIN:
			won_at = frame.number
		_line_up()


func _cue(frame: RollbackFrame, kind: Cue, player: int) -> void:
	frame.cue(kind, player, Vector4i(puck.place.x / Disc.UNIT, puck.place.y / Disc.UNIT, 0, 0))


func _bounce(disc: Disc, through_goal: bool) -> bool:
	var bounced: bool = false
	for axis: int in range(1 if through_goal else 0, 2):
		var limit: int = (HALF_SIZE[axis] - disc.radius) * Disc.UNIT
		if absi(disc.place[axis]) > limit:
			disc.place[axis] = limit * signi(disc.place[axis])
			disc.velocity[axis] = -absi(disc.velocity[axis]) * signi(disc.place[axis])
			bounced = true
	return bounced


func _collide(first: Disc, second: Disc) -> bool:
	var gap: Vector2i = second.place - first.place
	var reach: int = (first.radius + second.radius) * Disc.UNIT
	var squared: int = gap.x * gap.x + gap.y * gap.y
	if squared >= reach * reach or squared == 0:
		return false
	var distance: int = int(sqrt(squared))  # Unlike sin or pow, sqrt is exact on every machine.
	var mass: int = first.mass + second.mass
	var approach: Vector2i = first.velocity - second.velocity
	var speed: int = maxi((approach.x * gap.x + approach.y * gap.y) / distance, 0)
	first.place -= gap * ((reach - distance) * second.mass / mass) / distance
	second.place += gap * ((reach - distance) * first.mass / mass) / distance
	first.velocity -= gap * (2 * speed * second.mass / mass) / distance
	second.velocity += gap * (2 * speed * first.mass / mass) / distance
	return speed > 200
