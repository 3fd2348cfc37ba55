#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include <rollback/effect_ledger.hpp>
#include <rollback/p2p_session.hpp>
#include <rollback/replay_session.hpp>
#include <rollback/replay_writer.hpp>
#include <rollback/spectator_session.hpp>
#include <rollback/synctest_session.hpp>

#include "room_link.hpp"
#include "scene_game.hpp"

namespace rollback::godot {

/// One session of any kind, from its beginning to its end, for rollback_session.gd.
class ScriptSession {
public:
  static void register_class();

  ScriptSession() = default;
  ScriptSession(const ScriptSession&) = delete;
  ScriptSession& operator=(const ScriptSession&) = delete;
  ~ScriptSession();

private:
  Result<void> begin_local(const Value& simulation, const Value& settings);
  Result<void> begin_synctest(const Value& simulation, const Value& settings);
  Result<void> begin_online(const Value& simulation, const Value& settings, const Value& room);
  Result<Value> open_replay(const Value& bytes);
  Result<void> begin_replay(const Value& simulation, const Value& settings);
  Result<void> record(const Value& path, const Value& metadata);
  bool close();

  Result<void> set_input(const Value& player, const Value& input);
  Result<Value> tick();
  Result<void> poll();
  Result<Value> take_news();
  Result<Value> checksum();
  Result<Value> synctest_failure();
  Result<void> save_incident(const Value& path);
  Result<Value> peer_stats(const Value& player);
  Result<Value> recommended_input_delay();
  Result<Value> checksum_frame_after(const Value& frame);
  Result<void> set_speed(const Value& speed);

  template <class Kind>
  Result<void> begin(const Value& simulation, const Config& config, Result<Kind> created);

  /// Gives `action` the session, if that is a `Kind` and no tick is under way.
  template <class Kind, class Action>
  auto change(const Action& action) -> decltype(action(std::declval<Kind&>()));

  template <class Kind, auto Method, class... Values>
  Result<void> forward(const Values&... numbers);

  template <auto Read>
  Value read();

  Result<void> write_replay();
  void release_room_when_done();

  // The session comes after all that it uses.
  std::shared_ptr<RoomLink> link_;
  std::optional<Replay> replay_;
  std::optional<EffectLedger> ledger_;
  std::optional<SceneGame> game_;
  std::tuple<std::optional<P2PSession>, std::optional<SpectatorSession>,
             std::optional<SyncTestSession>, std::optional<ReplaySession>>
      kinds_;  // At most one.
  Session* session_ = nullptr;
  std::optional<ReplayWriter> writer_;
  std::span<const Effect> effects_;
  std::size_t input_size_ = 0;
  std::size_t max_state_size_ = 0;
  bool in_game_ = false;  // A script that the session has called is running.
};

}  // namespace rollback::godot
