#include <rollback/effect_ledger.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
struct rollback_ledger : detail::Allocated {  // NOLINT(readability-identifier-naming): C names it.
  EffectLedger ledger;
  std::span<const Effect> untaken;
};

namespace {

rollback_ledger_config default_ledger_config() noexcept {
  const EffectConfig defaults;
  return {.struct_size = 0,
          .capacity = narrow(defaults.capacity),
          .tolerance = defaults.tolerance,
          .padding = 0};
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_ledger_config_init(rollback_ledger_config* config,
                                                          uint32_t struct_size) {
  return init_struct(default_ledger_config(), config, struct_size);
}

rollback_result ROLLBACK_CALL rollback_ledger_create(const rollback_ledger_config* config,
                                                     rollback_ledger** ledger) {
  return create(ledger, [&] {
    rollback_ledger_config plain = default_ledger_config();
    ROLLBACK_C_TRY(read_optional_struct(config, plain, "config"));
    Result<EffectLedger> made =
        EffectLedger::create({.capacity = plain.capacity, .tolerance = plain.tolerance});
    ROLLBACK_C_TRY(report(made));
    return give_handle(ledger, std::move(*made), std::span<const Effect>());
  });
}

void ROLLBACK_CALL rollback_ledger_destroy(rollback_ledger* ledger) {
  delete ledger;
}

rollback_result ROLLBACK_CALL rollback_ledger_begin(rollback_ledger* ledger,
                                                    const rollback_step* step) {
  ROLLBACK_C_NEED(ledger);
  rollback_step plain{};
  ROLLBACK_C_TRY(read_struct(step, plain, "step"));
  if (plain.frame < 0) {
    return fail_argument("the step's frame is ", plain.frame, ", and frames count from 0");
  }
  ledger->ledger.begin({.frame = plain.frame,
                        .inputs = {},
                        .resimulating = plain.resimulating != 0,
                        .speculative = plain.speculative != 0,
                        .hidden = plain.hidden != 0});
  return ok;
}

rollback_result ROLLBACK_CALL rollback_ledger_raise(rollback_ledger* ledger,
                                                    const rollback_cue* cue) {
  ROLLBACK_C_NEED(ledger);
  ROLLBACK_C_NEED(cue);
  ledger->ledger.raise({cue->kind, cue->source, std::to_array(cue->payload)});
  return ok;
}

rollback_result ROLLBACK_CALL rollback_ledger_settle(rollback_ledger* ledger,
                                                     const rollback_session* session) {
  ROLLBACK_C_NEED(ledger);
  ROLLBACK_C_NEED(session);
  ledger->untaken = ledger->ledger.settle(*session->state->base);
  return ok;
}

rollback_result ROLLBACK_CALL rollback_ledger_next_effect(rollback_ledger* ledger,
                                                          rollback_effect* effect) {
  ROLLBACK_C_NEED(ledger);
  return give_item(ledger->untaken, 0, effect, "effect", [&](const Effect& next) {
    ledger->untaken = ledger->untaken.subspan(1);
    rollback_effect plain{.struct_size = 0,
                          .action = static_cast<int32_t>(next.action),
                          .handle = next.handle,
                          .cue = {next.cue.kind, next.cue.source, {}},
                          .frame = next.frame,
                          .age = next.age};
    std::ranges::copy(next.cue.payload, plain.cue.payload);
    return plain;
  });
}

rollback_result ROLLBACK_CALL rollback_ledger_get_dropped(const rollback_ledger* ledger,
                                                          uint64_t* dropped) {
  ROLLBACK_C_NEED(ledger);
  ROLLBACK_C_NEED(dropped);
  *dropped = ledger->ledger.dropped();
  return ok;
}
