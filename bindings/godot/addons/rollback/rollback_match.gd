class_name RollbackMatch
extends RefCounted
## The terms of a match, which the game's [code]_rollback_start[/code] gets.

const Native := preload("internal/native.gd")

## The number of players. They are numbered from 0.
var player_count: int = 2
## The same on every machine. Seed the game's own [RandomNumberGenerator] with it.
var random_seed: int = 0
## What the game or the host passed at the start. It may come from another machine or a file, so
## check the types and ranges of its values.
var settings: Dictionary = {}
## The players at this machine. It differs between machines, so keep it out of the state.
var local_players: Array[int] = []
## In an online match, the member of the room who plays each player.
var members: Array[int] = []


# The game gets a copy, so that what it changes is not recorded as the terms.
func _duplicate() -> RollbackMatch:
	var copy := RollbackMatch.new()
	copy.player_count = player_count
	copy.random_seed = random_seed
	copy.settings = settings.duplicate(true)
	copy.local_players = local_players.duplicate()
	copy.members = members.duplicate()
	return copy


# The bytes for a replay, or null if the settings cannot be saved.
func _to_metadata() -> Variant:
	return Native.tools().call(&"encode", {"seed": random_seed, "settings": settings})


static func _from_metadata(bytes: PackedByteArray) -> RollbackMatch:
	var decoded: Variant = Native.decode_dictionary(bytes)
	if decoded == null:
		return null
	var saved: Dictionary = decoded
	if saved.get("seed", 0) is not int or saved.get("settings", {}) is not Dictionary:
		return null
	var terms := RollbackMatch.new()
	terms.random_seed = saved.get("seed", 0)
	terms.settings = saved.get("settings", {})
	return terms
