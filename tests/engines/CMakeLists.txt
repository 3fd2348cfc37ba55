# scripts/engines runs it. It is no test by itself.
rollback_add_program(engines_player player.cpp)
target_link_libraries(engines_player PRIVATE rollback::rollback rollback::relay)
rollback_compile_quickly(engines_player)
