extends Node
## How the addon's nodes report errors.

const Native := preload("native.gd")

## The cause of the last error, as a sentence.
var last_error: String = ""


func _refuse(code: Error, message: String) -> Error:
	last_error = message
	push_error("%s: %s" % [name, message])
	return code


func _check_library() -> Error:
	var problem: String = Native.find_problem()
	return OK if problem.is_empty() else _refuse(ERR_CANT_OPEN, problem)


# Takes what a method of `native` returned, which is null after an error.
func _check(native: RefCounted, result: Variant) -> Error:
	return OK if result != null else _refuse(Native.code_of(native), Native.message_of(native))
