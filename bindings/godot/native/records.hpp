#pragma once

// The library's structs, to and from dictionaries. Times are in seconds there, and enumerators go
// by their names.

#include <filesystem>

#include <rollback/config.hpp>
#include <rollback/effect_ledger.hpp>
#include <rollback/event.hpp>
#include <rollback/session.hpp>
#include <rollback/stats.hpp>
#include <rollback/synctest_session.hpp>

#include "value.hpp"

namespace rollback::godot {

Config config_from(const Value& settings);
std::filesystem::path path_from(const Value& text);

Value record_of(const Event& event);
Value record_of(const Effect& effect);
Value record_of(const Progress& progress);
Value record_of(const SessionStats& stats);
Value record_of(const PeerStats& stats);

/// As SyncFailure::to_string, with advice in Godot's terms.
std::string report_of(const SyncFailure& failure);

}  // namespace rollback::godot
