// The native game's C++, in WebAssembly. module/exports.cpp is the other side.

import type { Config, Game, Step } from "rollback-netcode";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  duel_buffer(): number;
  duel_constants(): number;
  duel_buttons(): number;
  duel_traits(character: number): number;
  duel_announcement(left: number, right: number, quick: boolean, inputDelay: number): number;
  duel_config(size: number): number;
  duel_begin(size: number, ownSlot: number, againstBot: boolean, botSeed: number): number;
  duel_save(): number;
  duel_load(size: number): void;
  duel_is_valid(size: number): number;
  duel_advance(
    frame: number,
    left: number,
    right: number,
    leftIsAway: boolean,
    rightIsAway: boolean,
  ): void;
  duel_input(buttons: number): number;
  duel_bot_buttons(): number;
  duel_after_tick(): number;
  duel_result(confirmedFrame: number): number;
  duel_draw_match(confirmedFrame: number, fraction: number): number;
  duel_draw_title(character: number, frame: number): number;
  duel_sound(kind: number): number;
  duel_sound_length(kind: number): number;
}

interface Constants {
  build: string;
  roomSize: number;
  pickChannel: number;
  secondsForReload: number;
  characters: number;
  inputDelay: number;
  sounds: number;
  sampleRate: number;
}

export type Button = "left" | "right" | "down" | "up" | "punch" | "sweep" | "fireball" | "guard";

export interface Traits {
  name: string;
  speed: number;
  damage: number;
}

export interface Result {
  /** A slot, or -1 for a draw. */
  winner: number;
  leftRounds: number;
  rightRounds: number;
  frame: number;
}

const bufferSize = 1024;

/** It holds one match at a time. */
export class Rules implements Game {
  readonly constants: Constants;
  readonly buttons: Record<Button, number>;
  readonly roster: Traits[];
  readonly #c: Exports;
  readonly #buffer: Uint8Array;

  static async load(): Promise<Rules> {
    const file = await fetch(new URL("generated/duel.wasm", import.meta.url));
    const { instance } = await WebAssembly.instantiate(await file.arrayBuffer());
    return new Rules(instance.exports as unknown as Exports);
  }

  private constructor(c: Exports) {
    c._initialize();
    this.#c = c;
    this.#buffer = new Uint8Array(c.memory.buffer, c.duel_buffer(), bufferSize);
    this.constants = this.#json(c.duel_constants()) as Constants;
    this.buttons = this.#json(c.duel_buttons()) as Record<Button, number>;
    this.roster = Array.from(
      { length: this.constants.characters },
      (_, character) => this.#json(c.duel_traits(character)) as Traits,
    );
  }

  /** The terms of a match, as a host announces them. */
  terms(left: number, right: number, quick: boolean, inputDelay: number): Uint8Array {
    return this.#take(this.#c.duel_announcement(left, right, quick, inputDelay));
  }

  /** Nothing if the terms are not duel's. */
  config(terms: Uint8Array): Config | undefined {
    return this.#json(this.#c.duel_config(this.#put(terms))) as Config | undefined;
  }

  /** Sets a match up, and gives the metadata for its replay. */
  begin(terms: Uint8Array, ownSlot: number, againstBot: boolean): Uint8Array {
    const botSeed = Math.random() * 2 ** 31;
    return this.#take(this.#c.duel_begin(this.#put(terms), ownSlot, againstBot, botSeed));
  }

  save(buffer: Uint8Array): number {
    const size = this.#c.duel_save();
    buffer.set(this.#buffer.subarray(0, size));
    return size;
  }

  load(state: Uint8Array): void {
    this.#c.duel_load(this.#put(state));
  }

  isValid(state: Uint8Array): boolean {
    return this.#c.duel_is_valid(this.#put(state)) !== 0;
  }

  advance({ frame, inputs, statuses }: Step): void {
    const word = (slot: number) => inputs[slot]?.reduceRight((sum, byte) => (sum << 8) | byte) ?? 0;
    const isAway = (slot: number) => statuses[slot] === "disconnected";
    this.#c.duel_advance(frame, word(0), word(1), isAway(0), isAway(1));
  }

  state(): Uint8Array {
    return this.#take(this.#c.duel_save());
  }

  input(buttons: number): Uint8Array {
    return this.#take(this.#c.duel_input(buttons));
  }

  botButtons(): number {
    return this.#c.duel_bot_buttons();
  }

  /** Gives a bit for each sound that should start. */
  afterTick(): number {
    return this.#c.duel_after_tick();
  }

  /** Nothing while the match goes on, or its end could still be rolled back. */
  result(confirmedFrame: number): Result | undefined {
    return this.#json(this.#c.duel_result(confirmedFrame)) as Result | undefined;
  }

  drawMatch(confirmedFrame: number, fraction: number): ImageData {
    return this.#image(this.#c.duel_draw_match(confirmedFrame, fraction));
  }

  drawTitle(character: number, frame: number): ImageData {
    return this.#image(this.#c.duel_draw_title(character, frame));
  }

  samples(sound: number): Float32Array<ArrayBuffer> {
    const c = this.#c;
    return new Float32Array(c.memory.buffer, c.duel_sound(sound), c.duel_sound_length(sound));
  }

  #image(at: number): ImageData {
    return new ImageData(new Uint8ClampedArray(this.#c.memory.buffer, at, 640 * 360 * 4), 640);
  }

  // Bytes that do not fit are still too many for the terms or a state, so the rules refuse them.
  #put(bytes: Uint8Array): number {
    this.#buffer.set(bytes.subarray(0, bufferSize));
    return bytes.length;
  }

  #take(size: number): Uint8Array {
    return this.#buffer.slice(0, size);
  }

  #json(size: number): unknown {
    return size === 0 ? undefined : JSON.parse(new TextDecoder().decode(this.#take(size)));
  }
}
