import { type Game, makeConfig, withGame } from "../game.js";
import * as c from "../generated/c.js";
import {
  check,
  needFullModule,
  numberFrom,
  Resource,
  RollbackError,
  scoped,
  text,
  wasm,
} from "../native.js";
import { type Finding, findingFrom, keyList } from "./verify.js";
import type { Room } from "../room.js";
import { playerList } from "../session.js";
import { make } from "../struct.js";

/** What the players sign, besides the match itself. All must give the same. */
export interface SigningTerms extends Pick<c.WitnessConfig, "channel" | "matchId" | "matchSeed"> {
  /** Public keys, by slot. For a result that counts, take them from your own server. */
  keys: readonly string[];
  metadata?: Uint8Array;
}

/** Signs one match, checks what the others sign, and puts it all in the session's replay. */
export class Witness extends Resource {
  /** Records and signs the session of `room.play()`. Call it before the first tick, in place of record(). */
  static start(room: Room, game: Game, { keys, metadata, ...terms }: SigningTerms): Witness {
    needFullModule();
    if (room.playing === undefined) {
      throw new RollbackError("invalidState", "call room.play() before Witness.start()");
    }
    const { session, config, players } = room.playing;
    const create = (recording: number, gameAt: number, out: number): number =>
      wasm()._rollback_witness_create(
        make(c.WitnessConfig, { ...terms, ...keyList(keys), recording }),
        text(room.identity),
        makeConfig(config),
        playerList(players),
        players.length,
        session.pointer,
        gameAt,
        room.pointer,
        out,
      );
    const witness = new Witness(
      session.startRecording(metadata ?? new Uint8Array(), (recording) =>
        withGame(game, (gameAt) => numberFrom((out) => create(recording, gameAt, out))),
      ),
    );
    room.playing.listener = witness;
    return witness;
  }

  /** Call it once, right after the session has ended. `last` is what finishAfter returned, or -1. */
  signEnd(game: Game, last: number): void {
    scoped(() =>
      withGame(game, (at) => check(wasm()._rollback_witness_sign_end(this.pointer, at, last))),
    );
  }

  /** Poll for a few seconds while this holds, before you take the replay. */
  get awaitsOthers(): boolean {
    return numberFrom((out) => wasm()._rollback_witness_awaits_others(this.pointer, out)) === 1;
  }

  nextFinding(): Finding | undefined {
    return findingFrom((out) => wasm()._rollback_witness_next_finding(this.pointer, out));
  }

  /** @internal Whether the message was for the witness. */
  take(message: number): boolean {
    return check(wasm()._rollback_witness_take(this.pointer, message));
  }

  /** @internal */
  update(): void {
    check(wasm()._rollback_witness_update(this.pointer));
  }

  /** @internal */
  protected destroy(pointer: number): void {
    wasm()._rollback_witness_destroy(pointer);
  }
}
