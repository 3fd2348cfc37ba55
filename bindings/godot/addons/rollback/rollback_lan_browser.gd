@icon("icons/browser.svg")
class_name RollbackLanBrowser
extends "internal/rollback_node.gd"
## Lists the rooms on the LAN that a game with this project's name hosts. It sends nothing.
##
## To enter one, call [method RollbackRoom.join_lan].

## A room has come, gone or changed.
signal rooms_changed

## Start to listen as soon as this node is ready.
@export var autostart: bool = false

## Each has [code]id[/code], [code]name[/code], [code]version[/code], [code]members[/code],
## [code]max_members[/code] and [code]needs_invite[/code]. Anyone on the LAN can announce any name,
## so show it as plain text, never as BBCode.
var rooms: Array[Dictionary] = []

var _native: RefCounted


func _ready() -> void:
	if autostart:
		start()


func _process(_delta: float) -> void:
	if _native:
		var heard: Array = _native.call(&"poll")
		_set_rooms(heard)


## Starts to listen. Rooms appear within about half a second.
func start() -> Error:
	var error: Error = _check_library()
	if error or _native:
		return error
	var native: RefCounted = ClassDB.instantiate(&"RollbackNativeBrowser")
	error = _check(native, native.call(&"listen", Native.name_game()))
	_native = null if error else native
	return error


## Stops listening, and empties the list.
func stop() -> void:
	_native = null
	_set_rooms([])


func _set_rooms(heard: Array) -> void:
	if heard != rooms:
		rooms = Array(heard, TYPE_DICTIONARY, &"", null)
		rooms_changed.emit()
