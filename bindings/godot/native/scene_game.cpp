#include "scene_game.hpp"

#include <algorithm>

#include "value_reader.hpp"

namespace rollback::godot {
namespace {

constexpr std::string_view freed =
    "is gone. Nodes with a state must stay for the whole match: hide them instead of freeing them";

bool read_property(const Value& object, const Value& name, Value& result) {
  GDExtensionBool found = 0;
  engine.get_named(&object, name.inner(), &result, &found);
  return found != 0;
}

}  // namespace

SceneGame::SceneGame(Value simulation, EffectLedger* ledger)
    : simulation_(std::move(simulation)),
      ledger_(ledger),
      inputs_(Bytes()),
      broken_(simulation_.type() != GDEXTENSION_VARIANT_TYPE_OBJECT) {
  static const Name list_properties("list_properties");
  static const Name has_own_bytes("has_own_bytes");
  has_own_bytes_ = simulation_.call(has_own_bytes).is_true();
  const Value list = simulation_.call(list_properties).converted(GDEXTENSION_VARIANT_TYPE_ARRAY);
  for (std::size_t index = 0; index < list.size(); ++index) {
    const Value& entry = list.element(index);
    Property property{
        .object = entry["object"],
        .name = Value(entry["name"].text()).converted(GDEXTENSION_VARIANT_TYPE_STRING_NAME),
        .label = entry["label"].text(),
        .type = {},
        .typed_elements = entry["typed_elements"].is_true()};
    if (Value value;
        entry["typed"].is_true() && read_property(property.object, property.name, value)) {
      property.type = FullType::of(value);
    }
    properties_.push_back(std::move(property));
  }
}

std::size_t SceneGame::save(std::span<std::byte> buffer) {
  if (broken_) {
    return 0;
  }
  if (has_own_bytes_) {
    return save_own_bytes(buffer);
  }
  ValueWriter writer(buffer);
  for (const Property& property : properties_) {
    Value value;
    const bool found = read_property(property.object, property.name, value);
    if (!found || !writer.write(value)) {
      fail(property, found ? writer.problem() : freed);
      return 0;
    }
  }
  return writer.size();
}

std::size_t SceneGame::save_own_bytes(std::span<std::byte> buffer) {
  static const Name save_bytes("save_bytes");
  const Value saved = simulation_.call(save_bytes);
  broken_ = saved.is_nil();
  const Bytes bytes = saved.bytes();
  if (bytes.size() <= buffer.size()) {
    std::ranges::copy(bytes, buffer.begin());
  }
  return bytes.size();
}

void SceneGame::load(Bytes state) {
  static const Name load_bytes("load_bytes");
  if (has_own_bytes_ && !broken_) {
    broken_ = !simulation_.call(load_bytes, Value(state)).is_true();
  }
  ValueReader reader(state);
  for (auto property = properties_.begin(); property != properties_.end() && !broken_; ++property) {
    const std::optional<Value> value = reader.read();
    GDExtensionBool accepted = 0;
    if (value) {
      engine.set_named(&property->object, property->name.inner(), &*value, &accepted);
    }
    if (accepted == 0) {
      Value present;
      fail(*property, read_property(property->object, property->name, present)
                          ? "did not take its saved value back"
                          : freed);
    }
  }
}

void SceneGame::advance(const Step& step) {
  static const Name advance_nodes("advance");
  if (broken_) {
    return;
  }
  if (const std::size_t size = step.inputs.size() * step.inputs[0].bytes.size();
      size != inputs_.size()) {
    inputs_.resize(size);
  }
  auto* next = static_cast<std::byte*>(engine.packed_data[inputs_.type()](inputs_.inner()));
  std::uint32_t disconnected = 0;
  for (std::size_t slot = 0; slot < step.inputs.size(); ++slot) {
    next = std::ranges::copy(step.inputs[slot].bytes, next).out;
    disconnected |= step.inputs[slot].status == InputStatus::disconnected ? 1U << slot : 0U;
  }
  const Value has_cues = simulation_.call(advance_nodes, Value(step.frame), inputs_,
                                          Value(disconnected), Value(step.resimulating));
  broken_ = has_cues.is_nil();
  if (ledger_ != nullptr) {
    ledger_->begin(step);
    if (has_cues.is_true()) {
      raise_cues();
    }
  }
}

void SceneGame::raise_cues() {
  static const Name get_cues("get_cues");
  const Value cues = simulation_.call(get_cues);
  constexpr std::size_t numbers_in_cue = 6;
  const std::size_t count =
      cues.type() == GDEXTENSION_VARIANT_TYPE_PACKED_INT32_ARRAY ? cues.size() / numbers_in_cue : 0;
  for (std::size_t index = 0; index < count; ++index) {
    const auto* cue =
        static_cast<const std::int32_t*>(engine.packed_data_const[cues.type()](cues.inner())) +
        (index * numbers_in_cue);
    ledger_->raise({.kind = cue[0], .source = cue[1], .payload = {cue[2], cue[3], cue[4], cue[5]}});
  }
}

bool SceneGame::is_valid(Bytes state) const {
  static const Name accepts_bytes("accepts_bytes");
  if (has_own_bytes_) {
    return simulation_.call(accepts_bytes, Value(state)).is_true();
  }
  ValueReader reader(state);
  const auto reads = [&](const Property& property) {
    const std::optional<Value> value = reader.read();
    if (!value || !property.type) {
      return value.has_value();
    }
    return property.typed_elements ? *property.type == FullType::of(*value)
                                   : property.type->type == value->type();
  };
  return std::ranges::all_of(properties_, reads) && reader.at_end();
}

void SceneGame::describe(Bytes state, StateDescription& description) const {
  ValueReader reader(state, &description);
  for (const Property& property : properties_) {
    if (!reader.read(property.label)) {
      return;
    }
  }
}

std::string_view SceneGame::take_save_or_load_failure() {
  return broken_ ? "a script or a property of the scene failed" : "";
}

void SceneGame::fail(const Property& property, std::string_view problem) {
  static const Name report("fail");
  broken_ = true;
  simulation_.call(report, Value(property.label + " " + std::string(problem) + "."));
}

}  // namespace rollback::godot
