import { type Config, makeConfig } from "../game.js";
import * as c from "../generated/c.js";
import {
  bytesAt,
  check,
  needFullModule,
  numberFrom,
  Resource,
  wasm,
  whole,
  withBytes,
} from "../native.js";
import { Session } from "../session.js";
import { filled } from "../struct.js";

type ReplayTexts = "metadata" | "metadataSize" | "contentId" | "problem";

export interface ReplayInfo extends Omit<c.ReplayInfo, ReplayTexts> {
  /** As recorded: whatever bytes the file held. */
  metadata: Uint8Array;
  contentId: string;
  /** What is missing and why, or "". */
  problem: string;
}

/** A replay file, in memory. Play it with Playback.start. */
export class Replay extends Resource {
  static parse(bytes: Uint8Array): Replay {
    needFullModule();
    return new Replay(
      withBytes(bytes, (at) =>
        numberFrom((out) => wasm()._rollback_replay_parse(at, bytes.length, out)),
      ),
    );
  }

  get info(): ReplayInfo {
    const { metadataSize, ...info } = filled(c.ReplayInfo, (out) =>
      wasm()._rollback_replay_get_info(this.pointer, out),
    );
    return {
      ...info,
      metadata: bytesAt(info.metadata, metadataSize).slice(),
      contentId: wasm().UTF8ToString(info.contentId),
      problem: wasm().UTF8ToString(info.problem),
    };
  }

  /** @internal */
  protected destroy(pointer: number): void {
    wasm()._rollback_replay_destroy(pointer);
  }
}

/** A session that plays a replay. */
export class Playback extends Session {
  /** At the first tick, the game must be as it was when the match began. */
  static start(config: Config, playerCount: number, replay: Replay): Playback {
    return new Playback(
      numberFrom((out) =>
        wasm()._rollback_playback_create(
          makeConfig(config),
          whole("playerCount", playerCount),
          replay.pointer,
          0,
          out,
        ),
      ),
    );
  }

  /** The next tick moves to the state before `frame`. */
  seek(frame: number): void {
    check(wasm()._rollback_playback_seek(this.pointer, whole("frame", frame)));
  }

  /** Frames a tick, from 1/64 to 64. 0 pauses. */
  setSpeed(speed: number): void {
    check(wasm()._rollback_playback_set_paused(this.pointer, Number(speed === 0)));
    if (speed !== 0) check(wasm()._rollback_playback_set_speed(this.pointer, speed));
  }
}
