extends SceneTree
## Runs each test_ method of the suites that are named after `--`. bindings/godot/check starts it.

const Suite := preload("suite.gd")


func _initialize() -> void:
	await process_frame
	var count: int = 0
	var failures: int = 0
	for suite_name: String in OS.get_cmdline_user_args():
		var script: GDScript = load("res://tests/%s_test.gd" % suite_name)
		if script == null or not script.can_instantiate():
			failures += 1
			continue
		for method: Dictionary in script.get_script_method_list():
			var test: String = method["name"]
			if test.begins_with("test_"):
				count += 1
				failures += 0 if await _passes(script, test) else 1
	print("RESULT: %d tests, %d failed" % [count, failures])
	quit(1 if failures > 0 or count == 0 else 0)


func _passes(script: GDScript, test: String) -> bool:
	var suite: Suite = script.new()
	root.add_child(suite)
	var problems: PackedStringArray = await suite.run(test)
	suite.free()
	print("%s: %s" % ["FAILED" if problems else "passed", test])
	for problem: String in problems:
		print("  FAILED: ", problem)
	return problems.is_empty()
