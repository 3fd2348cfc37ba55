#include <rollback/evidence.hpp>

#include "src/c/handles.hpp"
using namespace rollback;
using namespace rollback::c;
namespace rollback::c {

struct WitnessState {
  std::shared_ptr<SessionState> session;
  std::shared_ptr<SocketState> socket;
  std::optional<evidence::Witness> witness;
};

}  // namespace rollback::c

// NOLINTBEGIN(readability-identifier-naming): C names them.
struct rollback_witness : detail::Allocated {
  static constexpr std::string_view name = "witness";
  std::shared_ptr<WitnessState> state;
};

struct rollback_verdict : detail::Allocated {
  evidence::Verdict verdict;
};
// NOLINTEND(readability-identifier-naming)

namespace {

rollback_result read_keys(const char* const* keys, uint32_t count, std::vector<PublicKey>& parsed) {
  if (count > ROLLBACK_MAX_PLAYERS) {
    return fail_argument("there are ", count, " keys, and the limit is ", limits::max_players);
  }
  for (uint32_t slot = 0; slot < count; ++slot) {
    ROLLBACK_C_NEED(keys);
    ROLLBACK_C_NEED(keys[slot]);
    const Result<PublicKey> key = PublicKey::parse(keys[slot]);
    if (!key) {
      return fail(Error(key.error().code(), "keys[", slot, "]: ", key.error().message()));
    }
    parsed.push_back(*key);
  }
  return ok;
}

evidence::SharedPart shared_part_of(rollback_shared_part_fn callback, void* user) {
  if (callback == nullptr) {
    return {};
  }
  return [callback, user](Bytes state) {
    uint32_t size = 0;
    const void* part = callback(user, state.data(), narrow(state.size()), &size);
    return Bytes(static_cast<const std::byte*>(part), part != nullptr ? size : 0);
  };
}

std::optional<uint64_t> known_number(int32_t known, uint64_t number) noexcept {
  return known != 0 ? number : seed_of(number);
}

rollback_finding plain_finding_of(const evidence::Finding& finding) noexcept {
  return {.struct_size = 0,
          .kind = static_cast<int32_t>(finding.kind),
          .standing = static_cast<int32_t>(finding.standing()),
          .player = finding.player,
          .frame = finding.frame,
          .slot = finding.slot};
}

}  // namespace

rollback_result ROLLBACK_CALL rollback_finding_to_text(const rollback_finding* finding, char* text,
                                                       uint32_t capacity) {
  rollback_finding plain{};
  ROLLBACK_C_TRY(read_struct(finding, plain, "finding"));
  ROLLBACK_C_TRY(check_constant(plain.kind, evidence::FindingKind::repaired, "the finding's kind",
                                "ROLLBACK_FINDING_"));
  if (std::max(plain.player, plain.slot) >= ROLLBACK_MAX_PLAYERS) {
    return fail_argument("the finding's player or slot is ", std::max(plain.player, plain.slot),
                         ", which is no slot");
  }
  const evidence::Finding value{static_cast<evidence::FindingKind>(plain.kind), plain.player,
                                plain.frame, plain.slot};
  return guard([&] { return write_text(value.to_string(), text, capacity); });
}

rollback_result ROLLBACK_CALL rollback_witness_create(
    const rollback_witness_config* options, const char* identity, const rollback_config* config,
    const rollback_player* players, uint32_t player_count, rollback_session* session,
    const rollback_game* game, rollback_socket* socket, rollback_witness** witness) {
  return create(witness, [&] {
    rollback_witness_config plain{};
    ROLLBACK_C_TRY(read_struct(options, plain, "options"));
    std::vector<PublicKey> keys;
    ROLLBACK_C_TRY(read_keys(plain.keys, plain.key_count, keys));
    evidence::WitnessConfig terms{.match_id = plain.match_id,
                                  .match_seed = plain.match_seed,
                                  .keys = keys,
                                  .channel = plain.channel,
                                  .shared_part = shared_part_of(plain.shared_part, plain.user)};
    ROLLBACK_C_TRY(read_recording_config(plain.recording, terms.recording));
    ROLLBACK_C_NEED(identity);
    const Result<Identity> ours = Identity::parse(identity);
    ROLLBACK_C_TRY(report(ours));
    SessionState unused;
    Config settings;
    ROLLBACK_C_TRY(read_config(config, settings, unused));
    std::array<Player, ROLLBACK_MAX_PLAYERS> slots;
    ROLLBACK_C_TRY(read_players(players, player_count, slots));
    CallbackGame callbacks;
    ROLLBACK_C_TRY(callbacks.read(game, "game"));
    const auto state = try_make_shared<WitnessState>();
    ROLLBACK_C_NEED_MEMORY(state);
    return with<P2PSession>(session, [&](P2PSession& match) {
      return with_messages(socket, [&](ChannelSocket& channel) {
        state->session = session->state;
        state->socket = socket->state;
        Result<evidence::Witness> made =
            evidence::Witness::create(terms, *ours, settings, std::span(slots).first(player_count),
                                      match, callbacks, channel);
        ROLLBACK_C_TRY(report(made));
        state->witness.emplace(std::move(*made));
        state->session->witness = state;
        return give_handle(witness, state);
      });
    });
  });
}

void ROLLBACK_CALL rollback_witness_destroy(rollback_witness* witness) {
  delete witness;
}

rollback_result ROLLBACK_CALL rollback_witness_take(rollback_witness* witness,
                                                    const rollback_channel_message* message) {
  return with_state(witness, [&](WitnessState& state) {
    rollback_channel_message plain{};
    ROLLBACK_C_TRY(read_struct(message, plain, "message"));
    ChannelMessage value{.channel = plain.channel,
                         .delivery = static_cast<Delivery>(plain.delivery)};
    ROLLBACK_C_TRY(read_address(&plain.from, value.from, "the message's sender"));
    ROLLBACK_C_TRY(read_bytes(plain.bytes, plain.size, value.bytes, "the message's bytes"));
    return state.witness->take(value) ? ok : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_witness_update(rollback_witness* witness) {
  return with_state(witness, [](WitnessState& state) {
    state.witness->update();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_witness_sign_end(rollback_witness* witness,
                                                        const rollback_game* game, int32_t last) {
  return with_state(witness, [&](WitnessState& state) {
    CallbackGame callbacks;
    ROLLBACK_C_TRY(callbacks.read(game, "game"));
    return report(
        state.witness->sign_end(callbacks, last >= 0 ? std::optional(last) : std::nullopt));
  });
}

rollback_result ROLLBACK_CALL rollback_witness_awaits_others(const rollback_witness* witness,
                                                             int32_t* awaits) {
  return with_state(witness, [&](const WitnessState& state) {
    ROLLBACK_C_NEED(awaits);
    *awaits = state.witness->awaits_others();
    return ok;
  });
}

rollback_result ROLLBACK_CALL rollback_witness_next_finding(rollback_witness* witness,
                                                            rollback_finding* finding) {
  return with_state(witness, [&](WitnessState& state) {
    ROLLBACK_C_TRY(check_struct(finding, "finding"));  // Before a finding is taken, and lost.
    const std::optional<evidence::Finding> next = state.witness->next_finding();
    return next ? write_struct(plain_finding_of(*next), finding, "finding") : nothing;
  });
}

rollback_result ROLLBACK_CALL rollback_replay_verify(const rollback_replay* replay,
                                                     const rollback_verify_config* config,
                                                     rollback_verdict** verdict) {
  return create(verdict, [&] {
    ROLLBACK_C_NEED(replay);
    const Replay record = replay->replay;  // A callback may destroy the handle.
    rollback_verify_config plain{};
    ROLLBACK_C_TRY(read_struct(config, plain, "config"));
    std::vector<PublicKey> keys;
    ROLLBACK_C_TRY(read_keys(plain.keys, plain.key_count, keys));
    evidence::VerifyConfig known{.keys = keys,
                                 .match_id = known_number(plain.has_match_id, plain.match_id),
                                 .match_seed = known_number(plain.has_match_seed, plain.match_seed),
                                 .shared_part = shared_part_of(plain.shared_part, plain.user),
                                 .accept_given_states = plain.accept_given_states != 0};
    CallbackGame callbacks;
    if (plain.game != nullptr) {
      ROLLBACK_C_TRY(callbacks.read(plain.game, "game"));
      known.game = &callbacks;
    }
    SessionState state;
    if (plain.config != nullptr) {
      ROLLBACK_C_TRY(read_config(plain.config, known.config.emplace(), state));
    }
    Result<evidence::Verdict> judged = evidence::verify_replay(record, known);
    ROLLBACK_C_TRY(report(judged));
    return give_handle(verdict, std::move(*judged));
  });
}

void ROLLBACK_CALL rollback_verdict_destroy(rollback_verdict* verdict) {
  delete verdict;
}

rollback_result ROLLBACK_CALL rollback_verdict_get_info(const rollback_verdict* verdict,
                                                        rollback_verdict_info* info) {
  ROLLBACK_C_NEED(verdict);
  const evidence::Verdict& shown = verdict->verdict;
  return write_struct({.struct_size = 0,
                       .vouched_frames = shown.vouched_frames,
                       .match_id = shown.match_id,
                       .match_seed = shown.match_seed,
                       .finished = shown.finished,
                       .finding_count = narrow(shown.findings.size()),
                       .player_count = narrow(shown.signed_frames.size()),
                       .repair_count = narrow(shown.repairs.size()),
                       .signed_frames = shown.signed_frames.data(),
                       .repairs = shown.repairs.data()},
                      info, "info");
}

rollback_result ROLLBACK_CALL rollback_verdict_get_finding(const rollback_verdict* verdict,
                                                           uint32_t index,
                                                           rollback_finding* finding) {
  ROLLBACK_C_NEED(verdict);
  return give_item(verdict->verdict.findings, index, finding, "finding", plain_finding_of);
}

rollback_result ROLLBACK_CALL rollback_verdict_get_gap(const rollback_verdict* verdict,
                                                       uint32_t index, rollback_gap* gap) {
  ROLLBACK_C_NEED(verdict);
  return give_item(verdict->verdict.gaps, index, gap, "gap", [](const evidence::Gap& found) {
    return rollback_gap{
        .struct_size = 0, .player = found.player, .first = found.first, .joined = found.joined};
  });
}
