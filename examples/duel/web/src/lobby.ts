import { type Match as Start, type Member, type Room, RollbackError } from "rollback-netcode";

import { type Devices, Match } from "./match.ts";
import { sentence } from "./words.ts";

export interface Wishes {
  quick: boolean;
  patienceMs: number;
}

/**
 * A room and its matches. It speaks as online/character_select.cpp does: a guest tells the host its
 * character, and the host plays the first guest who has done so. The others watch.
 */
export class Lobby {
  readonly room: Room;
  match: Match | undefined;
  /** Our character, once we are ready. */
  pick: number | undefined;
  /** Why the last visitor was turned away. */
  refusal = "";
  readonly #devices: Devices;
  readonly #wishes: Wishes;
  readonly #challengers = new Map<string, number>();
  #toldHost: string | undefined;
  #start: Start | undefined;
  #missesPlayerSince: number | undefined;
  #owesEnd = false;

  constructor(devices: Devices, room: Room, wishes: Wishes) {
    this.#devices = devices;
    this.room = room;
    this.#wishes = wishes;
  }

  get hasChallenger(): boolean {
    return this.#challengers.size > 0;
  }

  /** The opponent, or for a spectator the first player. */
  get rival(): Member | undefined {
    const rival = this.#start?.players[this.#start.localPlayer === 0 ? 1 : 0];
    return this.room.members.find(({ address }) => address === rival?.address);
  }

  /** Nothing while there is no link, as when the rival is just leaving. */
  get pingMs(): number | undefined {
    const { match, rival } = this;
    if (!match || match.ending || !rival) return undefined;
    const { slot } = match.seat;
    try {
      return (slot < 0 ? this.room.linkStats(rival.address) : match.session.peerStats(1 - slot))
        .roundTripMs;
    } catch {
      return undefined;
    }
  }

  /** It throws when the room has failed. A match may finish first, on a direct path. */
  update(): void {
    const { room } = this;
    if (this.match?.isBusy) {
      this.match.update();
    } else {
      room.poll();
      if (room.error) throw room.error;
    }
    if (!room.entered) return;
    const refusal = room.nextRefusal();
    if (refusal) this.refusal = sentence(refusal);
    this.#readPicks();
    this.#watchAgainAfterReload();
    const mayGoOn = this.match?.mayGoOn(this.#missesPlayerSince);
    // Whoever comes from now on waits for the next match. We may become the host only later.
    if (this.#owesEnd && this.match?.ending && !mayGoOn && room.isHost) {
      this.#owesEnd = false;
      room.endMatch();
    }
    if (this.pick !== undefined) {
      if (!room.isHost) this.#tellHost(this.pick);
      else if (!this.match?.isBusy && !mayGoOn) this.#startWhenReady(this.pick);
    }
    this.#takeMatch();
  }

  // A spectator's session does not take back a player who has left, so it needs a new one.
  #watchAgainAfterReload(): void {
    const start = this.#start;
    if (start === undefined || start.localPlayer >= 0) return;
    const here = this.room.members.map(({ address }) => address);
    if (!start.players.every(({ address }) => here.includes(address))) {
      this.#missesPlayerSince ??= performance.now();
    } else if (this.#missesPlayerSince !== undefined) {
      if (!this.match?.ending || this.match.mayGoOn(this.#missesPlayerSince)) this.#begin(start);
      this.#missesPlayerSince = undefined;
    }
  }

  #readPicks(): void {
    const { constants, roster } = this.#devices.rules;
    for (const { from, channel, bytes } of this.room.messages()) {
      const [character = Infinity] = bytes;
      if (channel === constants.pickChannel && bytes.length === 1 && character < roster.length) {
        this.#challengers.set(from, character);
      }
    }
    for (const guest of this.#challengers.keys()) {
      if (!this.room.members.some(({ address }) => address === guest))
        this.#challengers.delete(guest);
    }
  }

  // Another member may have become the host since we told the last.
  #tellHost(pick: number): void {
    const host = this.room.members[0]?.address;
    if (host === undefined || host === this.#toldHost) return;
    try {
      this.room.send(host, this.#devices.rules.constants.pickChannel, Uint8Array.of(pick));
      this.#toldHost = host;
    } catch (error) {
      // The host is on its way out, and the next update tries its successor.
      if (!(error instanceof RollbackError)) throw error;
    }
  }

  #startWhenReady(own: number): void {
    const [challenger] = this.#challengers;
    if (challenger === undefined) return;
    const [guest, theirs] = challenger;
    const { rules } = this.#devices;
    const termsWith = (delay: number) =>
      rules.terms(own, theirs, this.#wishes.quick, Math.max(delay, rules.constants.inputDelay));
    const config = rules.config(termsWith(0));
    const slots = [this.room.address, guest];
    const delay = config && this.room.recommendedInputDelay(config, slots);
    if (delay === undefined) return;
    this.room.startMatch(slots, termsWith(delay));
    this.pick = undefined;
  }

  #takeMatch(): void {
    const start = this.room.nextMatch();
    if (start === undefined) return;
    this.match = this.pick = this.#toldHost = this.#missesPlayerSince = undefined;
    this.#challengers.clear();
    this.refusal = "";
    this.#begin(start);
  }

  #begin(start: Start): void {
    // The announcement comes from another machine, so check it.
    const config = this.#devices.rules.config(start.settings);
    if (config === undefined || start.players.length !== 2) {
      throw new Error("the host is playing another game, or another version of duel");
    }
    const slot = start.localPlayer;
    const patienceMs = config.hotJoin === "on" ? this.#wishes.patienceMs : 0;
    const onDisconnect = patienceMs > 0 ? "continueWithout" : "halt";
    const session = this.room.play({ ...config, onDisconnect });
    this.match = new Match(this.#devices, session, start.settings, {
      slot,
      againstBot: false,
      patienceMs,
    });
    this.#start = start;
    this.#owesEnd = true;
  }
}
