target_sources(rollback_relay PRIVATE
  admission.cpp
  doorman.cpp
  entry.cpp
  host_card.cpp
  invite.cpp
  match_board.cpp
  paths.cpp
  room.cpp
  room_core.cpp
  room_guest.cpp
  room_host.cpp
  room_links.cpp
  room_messages.cpp
  room_sessions.cpp
  seed_draw.cpp
  signalling.cpp
  succession.cpp)
