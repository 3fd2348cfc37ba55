import { type Config, type Game, makeConfig, withGame } from "./game.js";
import * as c from "./generated/c.js";
import {
  bytesAt,
  check,
  nameOf,
  numberFrom,
  Resource,
  RollbackError,
  scoped,
  textFrom,
  wasm,
  whole,
  withBytes,
} from "./native.js";
import { filled, make, memory, optional, read, write } from "./struct.js";
import { type Transport, withSocket } from "./transport.js";

export type TickStatus = c.TickName;
export type SessionInfo = c.SessionInfo;
export type SessionStats = c.SessionStats;
export type PeerStats = c.PeerStats;
export type Progress = c.Progress;
export type Player = c.Player;

/** Something that the game may want to show. Its kind says which fields apply. */
export interface SessionEvent extends c.Event {
  /** A sentence that a player can read. It may quote another machine, so show it as text. */
  text: string;
}

/** @internal Within scoped(). */
export function playerList(players: readonly Partial<Player>[]): number {
  if (players.length > 16) throw new RollbackError("invalidConfig", "a match has up to 16 slots");
  const list = wasm().stackAlloc(c.Player.size * players.length);
  bytesAt(list, c.Player.size * players.length).fill(0);
  players.forEach((player, slot) => write(c.Player, list + c.Player.size * slot, player));
  return list;
}

/** A match, as a player or a spectator, or a replay. One loop drives any of them. */
export class Session extends Resource {
  /** @internal What its room does after each tick and poll. */
  afterPoll: (() => void) | undefined;
  #ticking = false;
  #failed = false;
  #frameFraction = 0;
  #recorded: Uint8Array<ArrayBuffer>[] | undefined;

  /** @internal */
  static open(call: (out: number) => number): Session {
    return new Session(numberFrom(call));
  }

  /** A match on this machine alone. */
  static local(config: Config, playerCount: number): Session {
    return Session.open((out) =>
      wasm()._rollback_p2p_create_local(makeConfig(config), whole("playerCount", playerCount), out),
    );
  }

  /** A match on a transport of your own, with no encryption. Most games use Room.play instead. */
  static connect(
    config: Config,
    players: readonly Partial<Player>[],
    transport: Transport,
  ): Session {
    return withSocket(transport, (socket) =>
      Session.open((out) =>
        wasm()._rollback_p2p_create(
          makeConfig(config),
          playerList(players),
          players.length,
          socket,
          out,
        ),
      ),
    );
  }

  /** Sets a local player's input, of `inputSize` bytes. It holds until it is set again. */
  setInput(player: number, input: Uint8Array): void {
    withBytes(input, (at) =>
      check(
        wasm()._rollback_session_set_input(this.pointer, whole("player", player), at, input.length),
      ),
    );
  }

  /** How many ticks to run now. Call it once for each picture, at any rate of the display. */
  ticksDue(): number {
    return scoped(() => {
      const fraction = wasm().stackAlloc(8);
      const ticks = numberFrom((out) =>
        wasm()._rollback_session_ticks_due(this.pointer, out, fraction),
      );
      this.#frameFraction = memory().getFloat64(fraction, true);
      return ticks ?? 0;
    });
  }

  /** How far the last ticksDue() was towards the next tick, from 0 to 1. Draw that far between two states. */
  get frameFraction(): number {
    return this.#frameFraction;
  }

  /** Receives, sends, rolls back and simulates. An exception of the game's ends the session. */
  tick(game: Game): TickStatus {
    this.#checkIdle();
    if (this.#failed && !this.closed) return "ended";
    this.#ticking = true;
    let status: number | undefined;
    try {
      status = numberFrom((out) =>
        withGame(game, (at) => wasm()._rollback_session_tick(this.pointer, at, out)),
      );
    } catch (error) {
      // The game's state is unknown now.
      this.#failed = true;
      if (!this.closed) wasm()._rollback_p2p_leave(this.pointer);
      throw error;
    } finally {
      this.#ticking = false;
    }
    this.afterPoll?.();
    this.#drain();
    return nameOf(c.TickValues, status ?? 0);
  }

  /** Runs the network alone, on a loading screen or after the end. */
  poll(): void {
    check(wasm()._rollback_session_poll(this.pointer));
    this.afterPoll?.();
  }

  /** Takes the events that are waiting. */
  events(): SessionEvent[] {
    return scoped(() => {
      const events: SessionEvent[] = [];
      const at = make(c.Event);
      while (check(wasm()._rollback_session_next_event(this.pointer, at))) {
        const text = textFrom((out, size) => wasm()._rollback_event_to_text(at, out, size));
        events.push({ ...read(c.Event, at), text });
      }
      return events;
    });
  }

  get info(): SessionInfo {
    return filled(c.SessionInfo, (out) => wasm()._rollback_session_get_info(this.pointer, out));
  }

  get stats(): SessionStats {
    return filled(c.SessionStats, (out) => wasm()._rollback_session_get_stats(this.pointer, out));
  }

  /** While it receives a state, catches up or seeks. */
  get progress(): Progress | undefined {
    return optional(c.Progress, (out) => wasm()._rollback_session_get_progress(this.pointer, out));
  }

  /** The link to the machine of a remote player. */
  peerStats(player: number): PeerStats {
    return filled(c.PeerStats, (out) =>
      wasm()._rollback_p2p_get_peer_stats(this.pointer, whole("player", player), out),
    );
  }

  /**
   * Ends the match at the first checksum after `frame`, which is usually a knock-out that is
   * confirmed. Tick on until it has ended. Returns the last frame.
   */
  finishAfter(frame: number): number {
    const last =
      numberFrom((out) =>
        wasm()._rollback_p2p_get_checksum_frame_after(this.pointer, whole("frame", frame), out),
      ) ?? frame;
    check(wasm()._rollback_p2p_finish(this.pointer, last));
    return last;
  }

  /** Says goodbye. The next tick ends the session. */
  leave(): void {
    check(wasm()._rollback_p2p_leave(this.pointer));
  }

  /** Pauses the match for everyone, within `pauseBudgetMs`. */
  pause(): void {
    check(wasm()._rollback_p2p_pause(this.pointer));
  }

  resume(): void {
    check(wasm()._rollback_p2p_resume(this.pointer));
  }

  kick(player: number): void {
    check(wasm()._rollback_p2p_kick(this.pointer, whole("player", player)));
  }

  setInputDelay(player: number, frames: number): void {
    check(
      wasm()._rollback_p2p_set_input_delay(
        this.pointer,
        whole("player", player),
        whole("frames", frames),
      ),
    );
  }

  /** Starts to record, before the first tick. `metadata` is what the game needs to set the match up. */
  record(metadata: Uint8Array = new Uint8Array()): void {
    this.startRecording(metadata, (recording) =>
      check(wasm()._rollback_recording_start(this.pointer, recording)),
    );
  }

  /** Stops the recording, and gives the file. */
  replayFile(): Uint8Array<ArrayBuffer> {
    const pieces = this.#recorded;
    if (pieces === undefined) {
      throw new RollbackError(
        "invalidState",
        "nothing was recorded; call record() before the first tick",
      );
    }
    check(wasm()._rollback_recording_stop(this.pointer));
    this.#drain();
    const file = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    pieces.reduce((offset, piece) => (file.set(piece, offset), offset + piece.length), 0);
    return file;
  }

  /** @internal */
  startRecording<T>(metadata: Uint8Array, start: (recording: number) => T): T {
    const started = withBytes(metadata, (at) =>
      scoped(() => {
        const values = { metadata: at, metadataSize: metadata.length };
        return start(make(c.RecordingConfig, values, wasm()._rollback_recording_config_init));
      }),
    );
    this.#recorded = [];
    return started;
  }

  /** @internal */
  protected destroy(pointer: number): void {
    this.#checkIdle();
    wasm()._rollback_session_destroy(pointer);
  }

  #checkIdle(): void {
    if (this.#ticking) {
      throw new RollbackError(
        "invalidState",
        "a game cannot tick or close its session from within a tick",
      );
    }
  }

  #drain(): void {
    const recorded = this.#recorded;
    if (recorded === undefined) return;
    scoped(() => {
      const capacity = 16384;
      const buffer = wasm().stackAlloc(capacity);
      for (;;) {
        const size = numberFrom((out) =>
          wasm()._rollback_recording_drain(this.pointer, buffer, capacity, out),
        );
        if (!size) return;
        recorded.push(bytesAt(buffer, size).slice());
      }
    });
  }
}
