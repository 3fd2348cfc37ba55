extends RefCounted
## Reaches the native library. No script names its classes, so that all of them still load and can
## report the cause if the library is missing.

## Equal to interface_version in the library that belongs to these scripts.
const INTERFACE_VERSION: int = 1

const ERRORS: Dictionary[String, Error] = {
	"invalid_config": ERR_INVALID_PARAMETER,
	"invalid_argument": ERR_INVALID_PARAMETER,
	"invalid_address": ERR_CANT_RESOLVE,
	"invalid_key": ERR_INVALID_DATA,
	"invalid_state": ERR_UNAVAILABLE,
	"address_in_use": ERR_ALREADY_IN_USE,
	"out_of_memory": ERR_OUT_OF_MEMORY,
	"file_not_found": ERR_FILE_NOT_FOUND,
	"not_a_replay": ERR_FILE_UNRECOGNIZED,
	"newer_replay": ERR_FILE_UNRECOGNIZED,
	"wrong_game": ERR_FILE_UNRECOGNIZED,
	"damaged_replay": ERR_FILE_CORRUPT,
	"queue_full": ERR_BUSY,
	"no_answer": ERR_TIMEOUT,
}

static var _tools: RefCounted


## Why the library cannot be used, or an empty string.
static func find_problem() -> String:
	if _tools != null:
		return ""
	if not ClassDB.class_exists(&"RollbackNativeTools"):
		return (
			"The native library of the rollback addon is not loaded. Check that addons/rollback/bin"
			+ " has the file for %s on %s," % [OS.get_name(), Engine.get_architecture_name()]
			+ " then open the project in the editor again."
		)
	var found: RefCounted = ClassDB.instantiate(&"RollbackNativeTools")
	var version: int = found.call(&"interface_version")
	if version != INTERFACE_VERSION:
		return (
			(
				"The native library of the rollback addon is %s than its scripts: it has version %d,"
				+ " and they need %d. Replace the whole of addons/rollback, and restart Godot."
			)
			% ["older" if version < INTERFACE_VERSION else "newer", version, INTERFACE_VERSION]
		)
	_tools = found
	return ""


## The functions that need no session. Call [method find_problem] first.
static func tools() -> RefCounted:
	return _tools


## What tells this game's rooms on a LAN from those of other games.
static func name_game() -> String:
	var title: String = ProjectSettings.get_setting("application/config/name", "")
	var fits: bool = not title.is_empty() and title.to_utf8_buffer().size() <= 64
	return title if fits else title.sha256_text()


## Why the last call on [param native] gave null.
static func message_of(native: RefCounted) -> String:
	var error: Dictionary = native.call(&"last_error")
	return error["message"]


static func code_of(native: RefCounted) -> Error:
	var error: Dictionary = native.call(&"last_error")
	return ERRORS.get(error["code"], FAILED)


## The dictionary in [param bytes], which may be anything, or null if they hold none.
static func decode_dictionary(bytes: PackedByteArray) -> Variant:
	if bytes.is_empty():
		return {}
	var box: Variant = _tools.call(&"decode", bytes)
	return box[0] if box != null and box[0] is Dictionary else null
