extends "suite.gd"
## Runs in a project whose native library is missing or older. ROLLBACK_WANTED has the message.


func test_every_way_in_names_the_cause() -> void:
	var wanted: String = OS.get_environment("ROLLBACK_WANTED")
	var room: RollbackRoom = make_machine()
	var browser := RollbackLanBrowser.new()
	add_child(browser)
	refused(room.session.start_local(), ERR_CANT_OPEN, wanted)
	refused(room.session.start_replay("user://any.rbk"), ERR_CANT_OPEN, wanted)
	refused(room.host(), ERR_CANT_OPEN, wanted)
	refused(browser.start(), ERR_CANT_OPEN, wanted)
	contains(room.session.run_synctest(null), wanted)
	logged(wanted)
