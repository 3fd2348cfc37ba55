@tool
@icon("icons/state.svg")
class_name RollbackState
extends Node
## Lists the properties of its parent that are saved and rolled back.
##
## List everything that [code]_rollback_process[/code] changes. Every match starts with the values
## that these properties had before the first one.

## Such as [code]position[/code] or [code]health[/code]. For a property of an object that the parent
## holds, write [code]dice:state[/code]. Any type will do but Object, Callable, Signal and RID.
@export var properties: PackedStringArray = []:
	set(value):
		properties = value
		update_configuration_warnings()

var _first_values: Dictionary[String, Variant] = {}


func _get_configuration_warnings() -> PackedStringArray:
	if properties.is_empty():
		return ["List the parent's properties that change during a match."]
	return []


# The object and the name that a path stands for, or nothing.
func _find(path: String) -> Dictionary:
	var object: Variant = get_parent()
	var names: PackedStringArray = path.split(":")
	for index: int in names.size() - 1:
		var holder: Object = object
		object = holder.get(names[index])
		if not is_instance_valid(object):
			return {}
	var found: Object = object
	for property: Dictionary in found.get_property_list():
		var is_heading: int = PROPERTY_USAGE_CATEGORY | PROPERTY_USAGE_GROUP
		if property["name"] == names[-1] and not property["usage"] & is_heading:
			if not _first_values.has(path):
				_first_values[path] = _copy_of(found.get(names[-1]))
			return {
				"object": found,
				"name": names[-1],
				"typed": property["type"] != TYPE_NIL,
				"typed_elements": property["hint"] != PROPERTY_HINT_NONE,
			}
	return {}


func _rewind() -> void:
	for path: String in properties:
		var property: Dictionary = _find(path)
		if not property.is_empty():
			var object: Object = property["object"]
			object.set(str(property["name"]), _copy_of(_first_values[path]))


# Arrays of every kind are shared unless they are copied.
static func _copy_of(value: Variant) -> Variant:
	return [value].duplicate(true)[0]
