import { Room, type RoomOptions, RollbackError, Session, tabIdentity } from "rollback-netcode";

import { Lobby } from "./lobby.ts";
import { type Devices, Match } from "./match.ts";
import { damagedLink, explain } from "./words.ts";

/** What settings.json, beside the page, holds. */
export interface Settings extends Pick<RoomOptions, "relays" | "webrtc"> {
  secondsForReload?: number;
}

const dayMs = 24 * 60 * 60 * 1000;

/** Where the visitor is: at the title, against the bot, or in the room that the address names. */
export class Visit {
  character = 0;
  lobby: Lobby | undefined;
  problem = "";
  /** What to do again, if that might help with the problem. */
  retry: (() => void) | undefined;
  readonly #devices: Devices;
  readonly #settings: Settings;
  readonly #quick = new URLSearchParams(location.search).has("quick");
  #identity = tabIdentity();
  #offline: Match | undefined; // Against the bot, or the last one of a room that has failed.
  #owesLink = false;

  constructor(devices: Devices, settings: Settings) {
    this.#devices = devices;
    this.#settings = settings;
  }

  get match(): Match | undefined {
    return this.lobby?.match ?? this.#offline;
  }

  /** Enters the room whose invite is the address's fragment, if there is one. */
  followLink(): void {
    this.#reset();
    if (location.hash.length <= 1) return;
    try {
      // Chat programs add these to a link. The room skips other punctuation by itself.
      const invite = decodeURIComponent(location.hash).replace(/[?&/:\]].*/, "");
      this.#enter(Room.join(invite, this.#roomOptions()));
    } catch (error) {
      const isDamaged =
        error instanceof RollbackError ? error.code === "invalidKey" : error instanceof URIError;
      this.problem = isDamaged ? damagedLink : explain(error);
    }
  }

  host(): void {
    this.leave();
    try {
      const maxMembers = this.#devices.rules.constants.roomSize;
      this.#enter(Room.host({ ...this.#roomOptions(), maxMembers, outlivesHost: true }));
      this.#owesLink = true;
    } catch (error) {
      this.problem = explain(error);
    }
  }

  playBot(): void {
    this.leave();
    const { rules } = this.#devices;
    const opponent = Math.floor(Math.random() * rules.roster.length);
    const terms = rules.terms(this.character, opponent, this.#quick, 0);
    const config = rules.config(terms);
    if (config === undefined) return;
    const session = Session.local({ ...config, hotJoin: "off", pauseBudgetMs: dayMs }, 2);
    this.#offline = new Match(this.#devices, session, terms, {
      slot: 0,
      againstBot: true,
      patienceMs: 0,
    });
  }

  leave(): void {
    this.#reset();
    history.replaceState(null, "", location.pathname + location.search);
  }

  update(): void {
    // The bot waits for a player who is in another tab.
    if (!document.hidden) this.#offline?.update();
    const { lobby } = this;
    if (lobby === undefined) return;
    try {
      lobby.update();
    } catch (error) {
      this.#fail(lobby, error);
      return;
    }
    // With the invite in its own address, the host too finds the room again after a reload.
    if (this.#owesLink && lobby.room.entered) {
      this.#owesLink = false;
      history.replaceState("hosted", "", `#${lobby.room.invite}`);
    }
  }

  #fail(lobby: Lobby, error: unknown): void {
    const code = error instanceof RollbackError ? error.code : undefined;
    if (code === "noSuchRoom" && history.state === "hosted") {
      this.host();
      this.problem = "Your room closed while it was empty. This one has a new link.";
      return;
    }
    const wasOpening = this.#owesLink;
    this.#reset();
    if (lobby.match?.ending) this.#offline = lobby.match;
    this.problem = explain(error);
    if (code === "noSuchRoom" || (code === "roomGone" && this.#offline?.ending?.result)) return;
    this.retry = () => {
      // A duplicated tab has the identity of the first, which the room refuses.
      if (code === "invalidKey") this.#identity = tabIdentity({ renew: true });
      if (wasOpening) this.host();
      else this.followLink();
    };
  }

  #roomOptions(): RoomOptions {
    const { relays, webrtc } = this.#settings;
    return { relays, webrtc, identity: this.#identity, build: this.#devices.rules.constants.build };
  }

  #enter(room: Room): void {
    const seconds =
      this.#settings.secondsForReload ?? this.#devices.rules.constants.secondsForReload;
    this.lobby = new Lobby(this.#devices, room, { quick: this.#quick, patienceMs: 1000 * seconds });
  }

  #reset(): void {
    this.lobby?.room.close();
    this.#offline?.session.close();
    this.lobby = this.#offline = this.retry = undefined;
    this.problem = "";
    this.#owesLink = false;
  }
}
