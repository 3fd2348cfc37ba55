import * as c from "./generated/c.js";
import { bytesAt, numberFrom, Resource, wasm, withBytes } from "./native.js";
import { filled } from "./struct.js";

type ReplayTexts = "metadata" | "metadataSize" | "contentId" | "problem";

export interface ReplayInfo extends Omit<c.ReplayInfo, ReplayTexts> {
  /** As recorded: whatever bytes the file held. */
  metadata: Uint8Array;
  contentId: string;
  /** What is missing and why, or "". */
  problem: string;
}

/** A replay file, in memory. Play it with Session.playback. */
export class Replay extends Resource {
  static parse(bytes: Uint8Array): Replay {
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
