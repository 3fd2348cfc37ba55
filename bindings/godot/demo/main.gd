extends Node
## The menu. Its scene connects the buttons and the addon's signals to these methods.

const Rink := preload("rink.gd")

const REPLAY: String = "user://last.rbk"

var _finishing: bool = false

@onready var _rink: Rink = %Rink
@onready var _session: RollbackSession = $Session
@onready var _room: RollbackRoom = $Room
@onready var _browser: RollbackLanBrowser = $Browser
@onready var _menu: Control = %Menu
@onready var _status: Label = %Status
@onready var _relay: LineEdit = %Relay
@onready var _invite: LineEdit = %Invite
@onready var _lan_rooms: ItemList = %LanRooms


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		_room.close()
		_session.stop()
		_show_menu("")
	elif _session.mode == RollbackSession.Mode.REPLAY and event.is_action_pressed(&"left"):
		_session.seek(maxi(_session.current_frame - 180, 0))


func _play_locally() -> void:
	_room.close()
	_report(_session.start_local(), _session.last_error)


func _play_synctest() -> void:
	_room.close()
	_report(_session.start_synctest(), _session.last_error)


func _watch_replay() -> void:
	_room.close()
	_report(_session.start_replay(REPLAY), _session.last_error)


func _host() -> void:
	_room.close()
	_room.relay = _relay.text
	_report(_room.host(), _room.last_error)


func _join() -> void:
	_room.close()
	_room.relay = ""  # The invite names it.
	_report(_room.join(_invite.text), _room.last_error)


func _host_lan() -> void:
	_room.close()
	_report(_room.host_lan("Rink %d" % randi_range(10, 99)), _room.last_error)


func _find_lan_rooms() -> void:
	_status.text = "Click a room when it appears."
	_report(_browser.start(), _browser.last_error)


func _join_lan(index: int) -> void:
	var id: int = _browser.rooms[index]["id"]
	_room.close()
	_report(_room.join_lan(_browser, id), _room.last_error)


func _rematch() -> void:
	if _room.is_host() and _room.members.size() >= 2:
		_report(_room.start_match(_room.members.slice(0, 2)), _room.last_error)
	else:
		_status.text = "Only the host of a room with two members can start a rematch."


func _on_lan_rooms_changed() -> void:
	_lan_rooms.clear()
	for listed: Dictionary in _browser.rooms:
		_lan_rooms.add_item("{name}   {members} of {max_members}".format(listed))


func _on_room_entered() -> void:
	_status.text = "Waiting for the host."
	if _room.is_host():
		_invite.text = _room.invite
		_status.text = "Waiting for a guest. Send them the invite. Later guests will watch."


func _on_member_joined(_member: int) -> void:
	if _room.is_host() and _room.members.size() == 2:
		_rematch()


func _on_started(_setup: RollbackMatch) -> void:
	_finishing = false
	_menu.hide()


func _on_ticked() -> void:
	_status.text = _describe_match()
	var plays: bool = _session.mode in [RollbackSession.Mode.LOCAL, RollbackSession.Mode.ONLINE]
	if plays and not _finishing and _rink.won_at >= 0 and _session.confirmed_frame >= _rink.won_at:
		_finishing = true
		_session.finish(_session.get_checksum_frame_after(_rink.won_at))


func _on_ended(reason: StringName) -> void:
	if reason == &"finished" and _rink.won_at >= 0:
		_show_menu("%s wins." % ("Blue" if _rink.goals[0] > _rink.goals[1] else "Pink"))
	else:
		_show_menu("The match has ended: %s." % reason)


func _on_desynced(_frame: int, report: String) -> void:
	push_error(report)


func _describe_match() -> String:
	match _session.mode:
		RollbackSession.Mode.ONLINE:
			var link: Dictionary = _session.get_player_stats(1 - _session.setup.local_players[0])
			var rollbacks: int = _session.get_stats()["rollbacks"]
			return "Online   ·   %d ms   ·   %d rollbacks" % [link["round_trip"] * 1000, rollbacks]
		RollbackSession.Mode.SPECTATING:
			return "Watching"
		RollbackSession.Mode.REPLAY:
			return "Replay   ·   A goes back 3 seconds   ·   Esc for the menu"
	return "Blue: WASD and Space   ·   Pink: arrows and Enter   ·   Esc for the menu"


func _report(error: Error, message: String) -> void:
	if error:
		_status.text = message


func _show_menu(message: String) -> void:
	_status.text = message
	_menu.show()
