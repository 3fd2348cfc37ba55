import { type Config, type Game, gameCallbacks, games, makeConfig } from "../game.js";
import * as c from "../generated/c.js";
import {
  bytesAt,
  needFullModule,
  numberFrom,
  Registry,
  RollbackError,
  scoped,
  wasm,
} from "../native.js";
import { filled, make, write } from "../struct.js";

export interface SynctestPlan extends Partial<
  Pick<c.SynctestPlan, "playerCount" | "seed" | "frames" | "warmUpFrames" | "useTwin">
> {
  /** Makes a fresh game. */
  createGame: () => Game;

  /** Turns one player's random bytes into an input that the game accepts. */
  constrainInput?: (input: Uint8Array) => void;
}

const plans = new Registry<SynctestPlan>();
const createGame = plans.callback("iiii", (plan, _memory, game) => {
  write(c.Game, game, gameCallbacks(games.add(plan.createGame())));
  return 1;
});
const destroyGame = plans.callback("vii", (_plan, game) => {
  games.remove(game);
});
const constrainInput = plans.callback("viii", (plan, at, size) => {
  const input = bytesAt(at, size).slice();
  plan.constrainInput?.(input);
  wasm().HEAPU8.set(input, at);
});

/** Rolls a game back on every frame, and throws with a report unless it is deterministic. */
export function synctest(config: Config, plan: SynctestPlan): void {
  needFullModule();
  const user = plans.add(plan);
  let report: number | undefined;
  try {
    report = scoped(() => {
      const values = {
        ...plan,
        user,
        createGame: createGame(),
        destroyGame: destroyGame(),
        constrainInput: constrainInput(),
        findPointers: false, // JavaScript has none, and any small number looks like one here.
        failurePath: wasm().stringToUTF8OnStack(""),
      };
      const settings = make(c.SynctestPlan, values, wasm()._rollback_synctest_plan_init);
      return numberFrom((out) => wasm()._rollback_synctest_run(makeConfig(config), settings, out));
    });
    const info = filled(c.ReportInfo, (out) => wasm()._rollback_report_get_info(report ?? 0, out));
    if (info.failed) {
      throw new RollbackError("gameFailed", wasm().UTF8ToString(info.text));
    }
  } finally {
    wasm()._rollback_report_destroy(report ?? 0);
    plans.remove(user);
  }
}
