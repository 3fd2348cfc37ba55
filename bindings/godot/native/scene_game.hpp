#pragma once

#include <string>
#include <vector>

#include <rollback/effect_ledger.hpp>
#include <rollback/game.hpp>

#include "value.hpp"
#include "value_writer.hpp"

namespace rollback::godot {

/// The nodes that a simulation.gd has found, as a Game. It saves their properties by itself, and
/// leaves the rest to that script. After a failure, which the script keeps, it does nothing more.
class SceneGame : public Game {
public:
  explicit SceneGame(Value simulation, EffectLedger* ledger = nullptr);

  std::size_t save(std::span<std::byte> buffer) override;
  void load(Bytes state) override;
  void advance(const Step& step) override;
  [[nodiscard]] bool is_valid(Bytes state) const override;
  void describe(Bytes state, StateDescription& description) const override;
  [[nodiscard]] std::string_view take_save_or_load_failure() override;

protected:
  [[nodiscard]] const Value& simulation() const { return simulation_; }

private:
  struct Property {
    Value object;
    Value name;
    std::string label;             // "Players/Left:health"
    std::optional<FullType> type;  // Nothing if it is declared as a Variant.
    bool typed_elements;           // A plain Array or Dictionary may hold any typed one.
  };

  std::size_t save_own_bytes(std::span<std::byte> buffer);
  void raise_cues();
  void fail(const Property& property, std::string_view problem);

  Value simulation_;
  EffectLedger* ledger_;
  std::vector<Property> properties_;
  Value inputs_;
  bool has_own_bytes_ = false;  // The game saves and loads by itself.
  bool broken_ = false;
};

}  // namespace rollback::godot
