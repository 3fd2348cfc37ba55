import { checksumOf, type Session, type SessionEvent } from "rollback-netcode";

import type { Controls } from "./controls.ts";
import type { Result, Rules } from "./rules.ts";
import type { Speaker } from "./speaker.ts";
import { explainEnd } from "./words.ts";

export interface Devices {
  rules: Rules;
  controls: Controls;
  speaker: Speaker;
}

export interface Seat {
  /** -1 for a spectator. */
  slot: number;
  againstBot: boolean;
  /** How long an opponent who has gone may take to come back. */
  patienceMs: number;
}

/** What is left of a match. It outlives the session. */
export interface Ending {
  result: Result | undefined;
  /** Why there is no result, or it cannot be trusted. */
  trouble: string;
  checksum: string;
  replay: Uint8Array<ArrayBuffer>;
}

const noticeMs = 4000;
const spectatorsGraceMs = 5000;

/** One loop for a match against the bot, against a person, or between two others. */
export class Match {
  readonly session: Session;
  readonly seat: Seat;
  ending: Ending | undefined;
  pausedByUs = false;
  frame = 0;
  rollbacks = 0;
  readonly #devices: Devices;
  #confirmedFrame = -1;
  #finishing = false;
  #desynced = false;
  #giveUpAt: number | undefined;
  #howGone = "";
  #endedAt = 0;
  #notice = { text: "Connecting…", until: Infinity };

  constructor(devices: Devices, session: Session, terms: Uint8Array, seat: Seat) {
    this.#devices = devices;
    this.session = session;
    this.seat = seat;
    session.record(devices.rules.begin(terms, seat.slot, seat.againstBot));
    if (seat.againstBot) this.#say("");
  }

  /** Whether the session needs ticks. After the end, they deliver the spectators' last frames. */
  get isBusy(): boolean {
    if (this.session.closed) return false;
    const inGrace = performance.now() < this.#endedAt + spectatorsGraceMs;
    return !this.ending || (inGrace && this.session.info.spectatorCount > 0);
  }

  /** For a spectator who has lost the players: whether one of them may only be reloading. */
  mayGoOn(lostAt = this.#endedAt): boolean {
    const { ending, seat } = this;
    return (
      seat.slot < 0 &&
      ending !== undefined &&
      !ending.result &&
      performance.now() < lostAt + seat.patienceMs
    );
  }

  get notice(): string {
    if (this.#giveUpAt !== undefined) {
      const seconds = Math.ceil((this.#giveUpAt - performance.now()) / 1000);
      return `${this.#howGone} Waiting ${String(seconds)} s for them to come back…`;
    }
    if (!this.ending && this.session.progress) return "Catching up…";
    return performance.now() < this.#notice.until ? this.#notice.text : "";
  }

  update(): void {
    if (!this.isBusy) return;
    for (let ticks = this.session.ticksDue(); ticks > 0; --ticks) this.#tick();
  }

  draw(): ImageData {
    const { rules } = this.#devices;
    if (this.ending) rules.afterTick(); // The loser is still falling.
    return rules.drawMatch(this.#confirmedFrame, this.ending ? 1 : this.session.frameFraction);
  }

  togglePause(): void {
    // A pause would keep out an opponent who is on the way back.
    if (this.ending || this.#giveUpAt !== undefined) return;
    try {
      if (this.pausedByUs) this.session.resume();
      else this.session.pause();
    } catch {
      this.#say("This match cannot be paused now.");
    }
  }

  #tick(): void {
    const { rules, controls, speaker } = this.#devices;
    const { session, seat } = this;
    if (this.ending) {
      session.tick(rules);
      return;
    }
    if (seat.slot >= 0) session.setInput(seat.slot, rules.input(controls.buttons()));
    if (seat.againstBot) session.setInput(1, rules.input(rules.botButtons()));
    if (performance.now() >= (this.#giveUpAt ?? Infinity)) session.leave();

    const status = session.tick(rules);
    if (status !== "waiting" || this.pausedByUs) controls.forgetTaps();
    speaker.play(rules.afterTick());
    for (const event of session.events()) this.#note(event);
    const { currentFrame, confirmedFrame, endReason } = session.info;
    this.frame = currentFrame;
    this.rollbacks = session.stats.rollbacks;
    this.#confirmedFrame = confirmedFrame;

    // A knock-out on a guessed frame may yet be rolled back, so it counts only once confirmed.
    const result = rules.result(confirmedFrame);
    if (status === "ended") {
      const trouble = this.#desynced ? explainEnd("desynced") : result ? "" : explainEnd(endReason);
      const checksum = checksumOf(rules.state());
      this.ending = { result, trouble, checksum, replay: session.replayFile() };
      this.#endedAt = performance.now();
      this.#giveUpAt = undefined;
      this.#say("");
    } else if (result && seat.slot >= 0 && !this.#finishing) {
      this.#finishing = true;
      session.finishAfter(result.frame);
    }
  }

  #note({ kind, text, player, reason }: SessionEvent): void {
    const { slot, againstBot, patienceMs } = this.seat;
    switch (kind) {
      case "connected":
      case "resumed":
      case "snapshotLoaded":
        this.#say("");
        break;
      case "disconnected":
        if (slot < 0) {
          this.#say("A player has gone, and may come back.");
        } else if (patienceMs > 0 && !this.#finishing) {
          // The session plays on, since nobody can join a paused match. The rules hold the fight.
          this.#giveUpAt ??= performance.now() + patienceMs;
          this.#howGone = `Your opponent ${reason === "left" ? "has left" : "lost the connection"}.`;
          if (this.pausedByUs) this.session.resume();
        }
        break;
      case "playerJoined":
        this.#giveUpAt = undefined;
        this.#say(player === slot ? "" : text);
        break;
      case "paused":
      case "unpaused":
        if (player === slot || againstBot) this.pausedByUs = kind === "paused";
        this.#say(kind === "paused" ? text : "", Infinity);
        break;
      case "interrupted":
        this.#say(text, Infinity);
        break;
      case "desyncDetected":
        this.#desynced = true;
        this.#say(explainEnd("desynced"));
        break;
      case "spectatorJoined":
        this.#say("Someone is watching.");
        break;
      case "incompatibleSession":
        this.#say(text);
        break;
      default:
    }
  }

  #say(text: string, forMs = noticeMs): void {
    this.#notice = { text, until: performance.now() + forMs };
  }
}
