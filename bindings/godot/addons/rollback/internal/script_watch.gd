extends Logger
## Keeps the first failure in a game's scripts. A script error only ends the function that it is in,
## and tells the caller nothing, so the log is the one place to learn of it.

var failure: String = ""
var watching: bool = false


func fail(message: String) -> void:
	if failure.is_empty():
		failure = message


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	_rationale: String,
	_editor_notify: bool,
	error_type: int,
	_script_backtraces: Array[ScriptBacktrace]
) -> void:
	if (
		error_type == ERROR_TYPE_SCRIPT
		and OS.get_thread_caller_id() == OS.get_main_thread_id()
		and watching
	):
		fail("Script error in %s (%s:%d): %s" % [function, file, line, code])
