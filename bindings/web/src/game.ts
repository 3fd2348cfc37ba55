// What a game gives to a session.

import * as c from "./generated/c.js";
import {
  bytesAt,
  check,
  hasThrown,
  nameOf,
  Registry,
  RollbackError,
  text,
  textFrom,
  wasm,
  withBytes,
} from "./native.js";
import { make, memory, read } from "./struct.js";

/** Where an input came from. A right guess is not run again, so treat both of the first alike. */
export type InputStatus = c.InputName;

/** One frame to simulate. */
export interface Step extends Pick<c.Step, "frame" | "resimulating" | "speculative" | "hidden"> {
  /** By slot. */
  inputs: Uint8Array[];
  statuses: InputStatus[];
}

/** The simulation that a session drives. Its result must depend on the state and the inputs alone. */
export interface Game {
  /** Writes the whole state into `buffer`, and returns its size. The next call reuses the buffer. */
  save(buffer: Uint8Array): number;

  /** Replaces the whole state with one that `save` wrote. */
  load(state: Uint8Array): void;

  advance(step: Step): void;

  /** Returns false to refuse a state from another machine or a file, whose bytes may be anything. */
  isValid?(state: Uint8Array): boolean;
}

type Pointers =
  "clock" | "contentId" | "neutralInput" | "user" | "predict" | "merge" | "zstd" | "memory";

/** The settings of a session. Times are in milliseconds. */
export interface Config extends Partial<Omit<c.Config, Pointers>> {
  /** Bytes in one player's input, 1 to 256. */
  inputSize: number;
  /** The most bytes that `save` writes. */
  maxStateSize: number;
  /** Names the game's build. Machines with different ones refuse to play. */
  contentId?: string;
  /** The input for no buttons. It is zeros by default. */
  neutralInput?: Uint8Array;
}

/** @internal Within scoped(). */
export function makeConfig({ contentId, neutralInput, ...numbers }: Config): number {
  let neutral = 0;
  if (neutralInput !== undefined) {
    const size = neutralInput instanceof Uint8Array ? neutralInput.length : Infinity;
    if (size !== numbers.inputSize || size > 256) {
      throw new RollbackError(
        "invalidConfig",
        "neutralInput must be a Uint8Array of inputSize bytes, up to 256",
      );
    }
    neutral = wasm().stackAlloc(neutralInput.length);
    wasm().HEAPU8.set(neutralInput, neutral);
  }
  const values = { ...numbers, contentId: text(contentId), neutralInput: neutral };
  return make(c.Config, values, wasm()._rollback_config_init);
}

// A game never gets a view of the module's memory. Such a view goes blank when the memory grows, and
// `new DataView(view.buffer)` would read and write the library's own data.
function stepAt(pointer: number): Step {
  const { playerCount, inputSize, inputs, statuses, ...rest } = read(c.Step, pointer);
  const slots = Array.from({ length: playerCount }, (_, slot) => slot);
  return {
    ...rest,
    inputs: slots.map((slot) => bytesAt(inputs + slot * inputSize, inputSize).slice()),
    statuses: slots.map((slot) =>
      nameOf(c.InputValues, memory().getInt32(statuses + 4 * slot, true)),
    ),
  };
}

/** @internal */
export const games = new Registry<Game>();

let lastBuffer = new Uint8Array();
const save = games.callback("iiii", (game, at, capacity) => {
  if (lastBuffer.length !== capacity) lastBuffer = new Uint8Array(capacity);
  const buffer = lastBuffer;
  buffer.set(bytesAt(at, capacity)); // The synctest finds unwritten bytes by what it left there.
  const size = game.save(buffer);
  if (!Number.isInteger(size) || size < 0) {
    throw new RollbackError("gameFailed", "save() must return the number of bytes that it wrote");
  }
  wasm().HEAPU8.set(buffer.subarray(0, size), at);
  return size;
});
const load = games.callback("viii", (game, state, size) => {
  game.load(bytesAt(state, size).slice());
});
const advance = games.callback("vii", (game, step) => {
  if (!hasThrown()) game.advance(stepAt(step));
});
const isValid = games.callback("iiii", (game, state, size) =>
  Number(game.isValid?.(bytesAt(state, size).slice()) ?? true),
);

// After an exception the state is unknown, so the session must not confirm or send it.
let reason: number | undefined;
const getFailure = games.callback("ii", () => (hasThrown() ? reason : 0));

/** @internal `user` is from `games`. */
export function gameCallbacks(user: number): Partial<c.Game> {
  if (reason === undefined) {
    const words = new TextEncoder().encode("the game threw an exception\0");
    reason = wasm()._malloc(words.length);
    wasm().HEAPU8.set(words, reason);
  }
  return {
    user,
    save: save(),
    load: load(),
    advance: advance(),
    isValid: isValid(),
    getFailure: getFailure(),
  };
}

/** @internal Within scoped(). */
export function withGame<T>(game: Game, work: (pointer: number) => T): T {
  const id = games.add(game);
  try {
    return work(make(c.Game, gameCallbacks(id)));
  } finally {
    games.remove(id);
  }
}

/** The checksum that sessions compare, as 32 hex digits. */
export function checksumOf(state: Uint8Array): string {
  return withBytes(state, (bytes) =>
    textFrom((out, capacity) => {
      const checksum = wasm().stackAlloc(16);
      check(wasm()._rollback_checksum_of(bytes, state.length, checksum));
      return wasm()._rollback_checksum_to_text(checksum, out, capacity);
    }),
  );
}
