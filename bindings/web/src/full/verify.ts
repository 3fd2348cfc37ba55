import { type Config, type Game, makeConfig, withGame } from "../game.js";
import * as c from "../generated/c.js";
import {
  needFullModule,
  numberFrom,
  RollbackError,
  scoped,
  text,
  textFrom,
  wasm,
} from "../native.js";
import type { Replay } from "./replay.js";
import { filled, make, memory, optional } from "../struct.js";

/** Something for the game, or a server, to judge. */
export interface Finding extends c.Finding {
  text: string;
}

/** What the verifier knows for itself. None of it should come from the replay or its sender. */
export interface VerifyOptions {
  /** Public keys, by slot. */
  keys: readonly string[];
  /** Without it, any match that these players ever signed can pass. */
  matchId?: bigint;
  /** To resimulate: the game as the match began. It is left after the frames that all signed. */
  game?: { config: Config; game: Game };
}

export interface Verdict extends Pick<
  c.VerdictInfo,
  "vouchedFrames" | "finished" | "matchId" | "matchSeed"
> {
  findings: Finding[];
}

/** @internal Within scoped(). */
export function keyList(keys: readonly string[]): { keys: number; keyCount: number } {
  if (keys.length > 16) throw new RollbackError("invalidArgument", "a match has up to 16 slots");
  const pointers = keys.map(text);
  const list = wasm().stackAlloc(4 * keys.length);
  pointers.forEach((key, slot) => {
    memory().setUint32(list + 4 * slot, key, true);
  });
  return { keys: list, keyCount: keys.length };
}

/** @internal */
export function findingFrom(call: (out: number) => number): Finding | undefined {
  const finding = optional(c.Finding, call);
  return (
    finding && {
      ...finding,
      text: textFrom((out, size) =>
        wasm()._rollback_finding_to_text(make(c.Finding, finding), out, size),
      ),
    }
  );
}

/** Checks the signatures. It throws only if there is nothing to judge. */
export function verifyReplay(replay: Replay, { keys, matchId, game }: VerifyOptions): Verdict {
  needFullModule();
  const judge = (extra: Partial<c.VerifyConfig>): number | undefined => {
    const values = { ...keyList(keys), matchId, hasMatchId: matchId !== undefined, ...extra };
    return numberFrom((out) =>
      wasm()._rollback_replay_verify(replay.pointer, make(c.VerifyConfig, values), out),
    );
  };
  const verdict =
    scoped(() =>
      game
        ? withGame(game.game, (at) => judge({ game: at, config: makeConfig(game.config) }))
        : judge({}),
    ) ?? 0;
  const info = filled(c.VerdictInfo, (out) => wasm()._rollback_verdict_get_info(verdict, out));
  const findings = Array.from({ length: info.findingCount }, (_, index) =>
    findingFrom((out) => wasm()._rollback_verdict_get_finding(verdict, index, out)),
  ).filter((finding) => finding !== undefined);
  wasm()._rollback_verdict_destroy(verdict);
  const { vouchedFrames, finished, matchSeed } = info;
  return { vouchedFrames, finished, matchId: info.matchId, matchSeed, findings };
}
