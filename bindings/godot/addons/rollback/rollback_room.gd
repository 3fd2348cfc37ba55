@icon("icons/room.svg")
class_name RollbackRoom
extends "internal/rollback_node.gd"
## Brings players together, by invite or on the LAN, for one encrypted match after another.
##
## Each machine in the room is a member, and has an id. Members who do not play in a match watch it.
## [br][br]A method that fails returns an error, and sets [member last_error].

## We are in the room. A host can now show [member invite].
signal entered
## Another machine is in the room. It also comes for those that were there before us.
signal member_joined(member: int)
## A member has left, or was removed.
signal member_left(member: int)
## For the host: a guest was not let in, because of its [member build] or [member identity].
signal guest_refused(message: String)
## A member called [method send]. Check the type and range of [param message].
signal message_received(member: int, message: Variant)
## The host has started a match. If [member session] is empty, call
## [method RollbackSession.start_online] once the game's scene is ready.
signal match_announced(setup: RollbackMatch)
## We could not enter the room, or have lost it. A match that can still reach its players goes on.
signal failed(message: String)
## [method close] was called, which also ends this machine's match.
signal closed

# The most messages that one frame takes, so that a flood cannot freeze the game.
const MESSAGES_A_FRAME: int = 64

## The session that plays each match of this room.
@export var session: RollbackSession
## Where [code]rollback relay[/code] listens, such as [code]relay.example.com:7500[/code]. The game
## waits while a name is looked up. A guest with no relay goes wherever its invite says.
@export var relay: String = ""
## With these, a host takes the nearest relay, and moves the room if that one dies.
@export var more_relays: PackedStringArray = []
## Your game's version, in up to 64 ASCII characters. A guest with another one is refused.
@export var build: String = ""
## When we host and leave, the member that came first takes our place.
@export var outlives_host: bool = false
## The most machines in a room that we host, with ourselves and any spectators.
@export_range(2, 48) var max_members: int = 2
## How long the relay or a member may be silent.
@export_range(1, 600, 1, "suffix:s") var timeout: float = 15.0
## The local address and port, such as [code]127.0.0.1:0[/code]. Empty means any.
@export var bind_address: String = ""

@export_group("Simulated Network", "simulated_")
## Holds back what this machine sends, to try a bad network. A LAN host ignores these three.
@export_range(0, 1000, 1, "suffix:ms") var simulated_delay: float = 0.0
## Varies that delay, either way.
@export_range(0, 200, 1, "suffix:ms") var simulated_jitter: float = 0.0
## Loses this much of what this machine sends.
@export_range(0, 100, 0.1, "suffix:%") var simulated_loss: float = 0.0

## This machine's secret. If it is empty, opening a room makes one. Save it to come back as the same
## member after a crash. Never show or share it.
var identity: String = ""
## From your backend, for a relay that asks for one.
var ticket: String = ""
## The text that lets others in, once we have entered.
var invite: String:
	get:
		return _native.call(&"invite") if members else ""
## This machine's id as a member, once we have entered.
var own_id: int = 0
## Everyone in the room, ourselves included: the host, then the others as they came.
var members: Array[int] = []

var _native: RefCounted
var _waiting_match: RollbackMatch


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			# Unlike _process, this goes on while the tree is paused.
			get_tree().process_frame.connect(_poll)
		NOTIFICATION_EXIT_TREE:
			get_tree().process_frame.disconnect(_poll)
			close()


## Opens a room at [member relay]. [signal entered] or [signal failed] follows.
func host() -> Error:
	return _open(&"host", true, [])


## Enters the room of an invite, just as it was pasted. [signal entered] or [signal failed] follows.
func join(invite_text: String) -> Error:
	return _open(&"join", false, [invite_text])


## Opens a room with no relay, and lists it in the LAN's browsers. Anyone there can enter, unless
## [param open_to_all] is false, in which case they also need [member invite].
func host_lan(room_name: String, open_to_all: bool = true) -> Error:
	return _open(&"host_lan", true, [room_name, open_to_all])


## Enters one of [member RollbackLanBrowser.rooms], by its [code]id[/code].
func join_lan(browser: RollbackLanBrowser, room_id: int, invite_text: String = "") -> Error:
	return _open(&"join_lan", false, [browser._native if browser else null, room_id, invite_text])


## Takes a room that we host off the LAN's lists. It stays open.
func stop_announcing() -> Error:
	return _command(&"stop_announcing", [])


## Leaves the room, and any match in it.
func close() -> void:
	_forget()
	closed.emit()


## Whether we have entered the room, and are its host.
func is_host() -> bool:
	return not members.is_empty() and _native.call(&"is_host")


## For the host: starts a match on every machine. [param players] has the member for each player,
## and may repeat a member. If it is empty, every member plays. [param settings] can take 8 KiB.
func start_match(players: Array[int] = [], settings: Dictionary = {}) -> Error:
	if _native == null:
		return _refuse_closed()
	var bytes: Variant = Native.tools().call(&"encode", settings) if settings else PackedByteArray()
	if bytes == null:
		return _check(Native.tools(), bytes)
	return _command(&"start_match", [players if players else members, bytes])


## For the host: keeps later arrivals out of a match that is over. With a [member session], the room
## does this by itself when a match finishes.
func end_match() -> Error:
	return _command(&"end_match", [])


## Sends a value of up to 16 KiB to a member, surely and in order. It cannot hold objects.
func send(member: int, message: Variant) -> Error:
	if _native == null:
		return _refuse_closed()
	var bytes: Variant = Native.tools().call(&"encode", message)
	return _check(Native.tools(), bytes) if bytes == null else _command(&"send", [member, bytes])


## Sends a value to every other member. It returns the last error, if there was any.
func send_to_all(message: Variant) -> Error:
	var result: Error = OK if _native else _refuse_closed()
	for member: int in members:
		var error: Error = send(member, message) if member != own_id else OK
		result = error if error else result
	return result


## The round trip to another member, in seconds.
func get_round_trip(member: int) -> float:
	if _native == null:
		_refuse_closed()
		return 0.0
	var seconds: Variant = _native.call(&"round_trip", member)
	return 0.0 if _check(_native, seconds) else seconds


## For the host: puts a member out. Lock the room to keep them out.
func remove_member(member: int) -> Error:
	return _command(&"remove_member", [member])


## For the host: refuses, or again admits, everyone who is not in the room now.
func set_locked(locked: bool) -> Error:
	return _command(&"set_locked", [locked])


func _open(method: StringName, hosting: bool, arguments: Array) -> Error:
	var error: Error = _check_library()
	if error:
		return error
	if not is_inside_tree():
		return _refuse(ERR_UNCONFIGURED, "Add the room to the scene tree before it opens.")
	if _native:
		return _refuse(ERR_ALREADY_IN_USE, "The room is already open. Close it first.")
	if identity.is_empty():
		var secret: Variant = Native.tools().call(&"generate_identity")
		if secret == null:
			return _check(Native.tools(), secret)
		identity = secret
	var relays: Array = ([relay] if relay else []) + Array(more_relays)
	var settings: Dictionary = {
		"relays": [] if method.ends_with("_lan") else relays,
		"build": build,
		"lan_game": Native.name_game(),
		"timeout": timeout,
		"bind_address": bind_address,
		"identity": identity,
		"ticket": ticket,
		"delay": simulated_delay / 1000.0,
		"jitter": simulated_jitter / 1000.0,
		"loss": simulated_loss / 100.0,
	}
	if hosting:
		settings.merge({"max_members": max_members, "outlives_host": outlives_host})
	var native: RefCounted = ClassDB.instantiate(&"RollbackNativeRoom")
	error = _check(native, native.callv(method, [settings] + arguments))
	_native = null if error else native
	return error


# Any handler may close the room, so each step looks again.
func _poll() -> void:
	var native: RefCounted = _native
	if native == null:
		return
	var is_in: Variant = native.call(&"poll")
	if is_in == null:
		_lose(Native.message_of(native))
	elif is_in:
		_follow_members(native)
		_take_messages(native)
		_take_match(native)
		var refusal: String = native.call(&"next_refusal") if native == _native else ""
		if refusal:
			guest_refused.emit(refusal)


func _follow_members(native: RefCounted) -> void:
	var present: Array = native.call(&"members")
	if present == members:
		return
	var before: Array[int] = members
	members = Array(present, TYPE_INT, &"", null)
	if before.is_empty():
		own_id = native.call(&"own_id")
		entered.emit()
	for member: int in before:
		if native == _native and member not in present:
			member_left.emit(member)
	for member: int in present:
		if native == _native and member not in before and member != own_id:
			member_joined.emit(member)


func _take_messages(native: RefCounted) -> void:
	for _count: int in MESSAGES_A_FRAME:
		var message: Variant = native.call(&"next_message") if native == _native else false
		if not message:
			return
		# Bytes that are no value are dropped in silence, or a member could fill our log.
		var box: Variant = Native.tools().call(&"decode", message["bytes"])
		if box != null:
			message_received.emit(message["from"], box[0])


func _take_match(native: RefCounted) -> void:
	var start: Variant = native.call(&"next_match") if native == _native else false
	if not start:
		return
	var bytes: PackedByteArray = start["settings"]
	var settings: Variant = Native.decode_dictionary(bytes)
	if settings == null:
		_lose("The host sent match settings that are not a Dictionary.")
		return
	var terms := RollbackMatch.new()
	var players: Array = start["members"]
	terms.members.assign(players)
	terms.player_count = players.size()
	terms.random_seed = start["seed"]
	terms.settings = settings
	for player: int in players.size():
		if players[player] == own_id:
			terms.local_players.append(player)
	_waiting_match = terms
	match_announced.emit(terms)
	if session and _waiting_match == terms:
		_start_session()


func _start_session() -> void:
	if not session.ended.is_connected(_on_session_ended):
		session.ended.connect(_on_session_ended)
	if session.start_online(self):
		_lose("The match could not start. " + session.last_error)


func _on_session_ended(reason: StringName) -> void:
	if reason == &"finished" and is_host():
		end_match()


func _lose(message: String) -> void:
	_forget()
	last_error = message
	failed.emit(message)


func _forget() -> void:
	_native = null
	_waiting_match = null
	members = []
	own_id = 0


func _command(method: StringName, arguments: Array) -> Error:
	return _check(_native, _native.callv(method, arguments)) if _native else _refuse_closed()


func _refuse_closed() -> Error:
	return _refuse(ERR_UNCONFIGURED, "The room is not open.")
