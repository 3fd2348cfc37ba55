extends "suite.gd"
## The bytes of states and messages.

var _tools: RefCounted = ClassDB.instantiate(&"RollbackNativeTools")


func test_every_value_type_comes_back_as_it_was() -> void:
	var types: Dictionary[int, bool] = {}
	for value: Variant in _samples():
		types[typeof(value)] = true
		var back: Variant = _decode(_encode(value))[0]
		equal(back, value)
		equal(var_to_str(back), var_to_str(value))  # This shows element types and the order of keys.
	for type: int in TYPE_MAX:
		equal(types.has(type), type not in [TYPE_RID, TYPE_OBJECT, TYPE_CALLABLE, TYPE_SIGNAL])
		if types.has(type):
			var empty: Variant = type_convert(null, type)
			equal(_decode(_encode(empty))[0], empty)


func test_every_value_type_is_rolled_back() -> void:
	var game := Counter.new()
	var samples: Array = _samples()
	game.hook = func(frame: RollbackFrame) -> void:
		if frame.number > 0:
			equal(game.anything, samples[(frame.number - 1) % samples.size()])
		game.anything = samples[frame.number % samples.size()]
	var session: RollbackSession = make_session(game)
	equal(session.start_synctest(), OK)
	play(session, samples.size() + 2)
	equal(session.end_reason, &"")


func test_the_format_is_fixed() -> void:
	var value: Dictionary[StringName, Array] = {&"é": [true, -2, Vector2(1, 0), null]}
	var wanted: String = "1b151c01000000 1501000000e9000000 1c0004000000 0101 02feffffffffffffff"
	wanted += "050000803f00000000 00"
	equal(_encode(value).hex_encode(), wanted.replace(" ", ""))


func test_every_nan_has_the_same_bytes() -> void:
	var odd: float = PackedByteArray([1, 2, 3, 4, 5, 6, 0xFF, 0xFF]).decode_double(0)
	check(is_nan(odd))
	equal(_encode(odd), _encode(NAN))
	equal(_encode(Vector3(1, odd, 2)), _encode(Vector3(1, NAN, 2)))
	equal(_encode(PackedFloat32Array([odd])), _encode(PackedFloat32Array([NAN])))


func test_what_means_nothing_elsewhere_is_not_written() -> void:
	var nodes: Array[Node] = []
	var by_node: Dictionary[Node, int] = {}
	for value: Variant in [
		self, RID(), check, ready, [[self]], {1: self}, {self: 1}, nodes, by_node
	]:
		equal(_tools.call(&"encode", value), null)
		contains(str(_tools.call(&"last_error")), "means nothing on another machine")
	var loop: Array = []
	loop.append_array([loop, loop])
	equal(_tools.call(&"encode", loop), null)
	contains(str(_tools.call(&"last_error")), "holds itself")
	loop.clear()


func test_bytes_never_make_an_object() -> void:
	var hostile: Array[PackedByteArray] = [var_to_bytes_with_objects(RefCounted.new())]
	for type: int in [TYPE_RID, TYPE_OBJECT, TYPE_CALLABLE, TYPE_SIGNAL, TYPE_MAX, 255]:
		hostile.append(PackedByteArray([type]))
		hostile.append(PackedByteArray([type, 1, 0, 0, 0, 0, 0, 0, 0]))
		hostile.append(PackedByteArray([TYPE_ARRAY, type, 0, 0, 0, 0]))
		hostile.append(PackedByteArray([TYPE_DICTIONARY, type, 0, 0, 0, 0, 0]))
		hostile.append(PackedByteArray([TYPE_DICTIONARY, 0, type, 0, 0, 0, 0]))
	for bytes: PackedByteArray in hostile:
		equal(_decode(bytes), null)


func test_malformed_bytes_are_refused() -> void:
	for hex: String in [
		"",
		"0000",  # A byte too many.
		"0102",  # A bool of 2.
		"1c00ffffffff",  # More elements than bytes.
		"1dffffff7f00",
		"1c02010000000101",  # A bool in an Array[int].
		"1b0000020000000101000101" + "00",  # One key twice.
		"040100000000d80000",  # Half a character.
		"040100000000000000",
		"16020000003a0000003a000000",  # The path "::".
		"03010000000000f87f",  # Another NaN.
		"1c0001000000".repeat(33) + "00",
		"1c0001000000".repeat(100_000) + "00",
	]:
		equal(_decode(hex.hex_decode()), null)
	check(_decode(("1c0001000000".repeat(32) + "00").hex_decode()) != null)


# Godot logs no error on the way, and whatever is accepted has no second spelling.
func test_damaged_bytes_are_refused_or_exact() -> void:
	var dice := RandomNumberGenerator.new()
	dice.seed = 1
	var samples: Array = _samples()
	var accepted: int = 0
	for _round: int in 40_000:
		var bytes: PackedByteArray = _encode(samples[dice.randi() % samples.size()])
		for _change: int in dice.randi_range(1, 3):
			bytes[dice.randi() % bytes.size()] = dice.randi() % (40 if dice.randi() % 2 else 256)
		if dice.randi() % 8 == 0:
			bytes.resize(dice.randi() % bytes.size())
		var box: Variant = _decode(bytes)
		if box != null:
			accepted += 1
			equal(_encode(box[0]), bytes)
	check(accepted > 4000 and accepted < 36_000, "%d were accepted" % accepted)


func _encode(value: Variant) -> PackedByteArray:
	return _tools.call(&"encode", value)


func _decode(bytes: PackedByteArray) -> Variant:
	return _tools.call(&"decode", bytes)


func _samples() -> Array:
	var points: Array[Vector2i] = [Vector2i(1, -2), Vector2i(3, 4)]
	var scores: Dictionary[String, int] = {"b": 1, "a": 2}
	var turned := Transform3D(Basis(Vector3.UP, 0.3), Vector3(1, 2, 3))
	return [
		null,
		true,
		-9223372036854775807,
		0.1,
		-INF,
		"\uFEFFañ😀",
		&"name",
		^"/root/a:b:c",
		Vector2(0.1, -2),
		Vector2i(1, -2),
		Rect2(1, 2, 3, 4.5),
		Rect2i(1, 2, 3, 4),
		Vector3(1, 2, 3.3),
		Vector3i(1, 2, -3),
		Transform2D(0.7, Vector2(5, 6)),
		Vector4(1, 2, 3, 4.4),
		Vector4i(1, 2, 3, 4),
		Plane(0, 1, 0, 2.5),
		Quaternion(Vector3.UP, 1),
		AABB(Vector3(1, 2, 3), Vector3(4, 5, 6)),
		turned.basis,
		turned,
		Projection.create_perspective(60, 1.5, 0.1, 99),
		Color(0.1, 0.2, 0.3, 0.4),
		[1, "two", [3.0, points], {}],
		points,
		{"z": 1, &"y": [2], 3: null, Vector2(1, 1): scores, [1]: 1.0},
		scores,
		PackedByteArray([1, 255]),
		PackedInt32Array([1, -2]),
		PackedInt64Array([1, 1 << 40]),
		PackedFloat32Array([0.5, -1]),
		PackedFloat64Array([0.1, 2]),
		PackedStringArray(["", "é"]),
		PackedVector2Array([Vector2(1, 2), Vector2(3, 4)]),
		PackedVector3Array([Vector3(1, 2, 3), Vector3(4, 5, 6)]),
		PackedColorArray([Color.RED, Color.TEAL]),
		PackedVector4Array([Vector4(1, 2, 3, 4), Vector4.ONE]),
	]
