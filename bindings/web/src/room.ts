import { type Config, makeConfig } from "./game.js";
import * as c from "./generated/c.js";
import { generateIdentity } from "./identity.js";
import {
  bytesAt,
  check,
  lastError,
  numberFrom,
  Resource,
  RollbackError,
  scoped,
  text,
  textFrom,
  wasm,
  whole,
  withBytes,
} from "./native.js";
import { Presence } from "./presence.js";
import { type Relay, RelayLink } from "./relay-link.js";
import { type Player, Session } from "./session.js";
import { addresses, addressSize, filled, make, optional, read, readAddress } from "./struct.js";
import { withSocket } from "./transport.js";
import { WebRtcPaths } from "./webrtc.js";

export type Delivery = c.DeliveryName;
export type LinkStats = c.ChannelPeerStats;

export interface RoomOptions extends Partial<
  Pick<c.RoomConfig, "maxMembers" | "timeoutMs" | "outlivesHost">
> {
  /** The game's relays. The room uses no others, whatever an invite says. */
  relays: readonly Relay[];
  /** From generateIdentity() or tabIdentity(). Without it, the machine cannot come back. */
  identity?: string;
  /** The game's version. A guest with another one is refused. */
  build?: string;
  /** "rbticket1-...", for a relay that asks for one. */
  ticket?: string;
  /** Pages that both set this bypass the relay when they can. Any member can then learn our IP addresses. */
  webrtc?: RTCConfiguration;
}

export interface Member extends c.RoomMember {
  /** Its tab is hidden. */
  away: boolean;
}

export interface Message extends Pick<c.ChannelMessage, "from" | "channel" | "delivery"> {
  bytes: Uint8Array;
}

/** What the host has decided. */
export interface Match extends Omit<
  c.MatchStart,
  "players" | "playerCount" | "settings" | "settingsSize"
> {
  players: Player[];
  /** Check them, as any bytes from a peer. */
  settings: Uint8Array;
}

/** @internal The session of the present match. */
export interface Playing {
  session: Session;
  config: Config;
  players: Player[];
  /** It sees each message first. */
  listener?: Resource & { take(message: number): boolean; update(): void };
}

const mostUnreadMessages = 256;

/** Takes players from an invite to a match. It says goodbye when it is closed, or its page is. */
export class Room extends Resource {
  /** @internal */
  readonly identity: string;
  /** @internal */
  playing: Playing | undefined;
  readonly #presence = new Presence();
  readonly #messages: Message[] = [];
  readonly #closeWithPage = (): void => {
    this.close();
  };
  #match: Match | undefined;

  static host(options: RoomOptions): Room {
    return Room.#open(options, (config, identity, socket, out) =>
      wasm()._rollback_room_host(config, identity, socket, out),
    );
  }

  /** `invite` may be just as it was pasted, or a link that has it after the `#`. */
  static join(invite: string, options: RoomOptions): Room {
    if (typeof invite === "string") invite = invite.slice(invite.indexOf("#") + 1);
    return Room.#open(options, (config, identity, socket, out) =>
      wasm()._rollback_room_join(config, identity, text(invite), socket, out),
    );
  }

  static #open(
    { relays, identity = generateIdentity(), build, ticket, webrtc, ...numbers }: RoomOptions,
    call: (config: number, identity: number, socket: number, out: number) => number,
  ): Room {
    const link = new RelayLink(relays);
    const known = relays.map(({ address }) => address);
    const open = (socket: number, directPaths: number): number | undefined =>
      numberFrom((out) => {
        // A native host may know the only relay by another address.
        const where =
          known.length === 1
            ? { relay: known[0] }
            : { relays: addresses(known), relayCount: known.length };
        const values = {
          ...numbers,
          ...where,
          build: text(build),
          ticket: text(ticket),
          directPaths,
        };
        return call(
          make(c.RoomConfig, values, wasm()._rollback_room_config_init),
          text(identity),
          socket,
          out,
        );
      });
    const paths =
      webrtc && typeof RTCPeerConnection !== "undefined" ? new WebRtcPaths(webrtc) : undefined;
    return new Room(
      withSocket(link, (socket) => withSocket(paths, (direct) => open(socket, direct))),
      identity,
    );
  }

  private constructor(pointer: number | undefined, identity: string) {
    super(pointer);
    this.identity = identity;
    if (typeof window !== "undefined") window.addEventListener("pagehide", this.#closeWithPage);
  }

  /** Runs the room. Call it for each picture while no session is being ticked or polled. */
  poll(): void {
    check(wasm()._rollback_socket_poll(this.pointer));
    this.#afterPoll();
  }

  /** Why we are not in the room, or no longer. It is final. */
  get error(): RollbackError | undefined {
    const status = wasm()._rollback_socket_get_status(this.pointer);
    return status < 0 ? lastError(status) : undefined;
  }

  get entered(): boolean {
    return wasm()._rollback_socket_get_status(this.pointer) === 0;
  }

  get isHost(): boolean {
    return numberFrom((out) => wasm()._rollback_room_is_host(this.pointer, out)) === 1;
  }

  /** What lets others in, once we have entered. Keep it in a link's fragment, which no server sees. */
  get invite(): string {
    return textFrom((out, size) => wasm()._rollback_room_get_invite(this.pointer, out, size));
  }

  /** Ours, as the other members know it. */
  get address(): string {
    return scoped(() => {
      const out = wasm().stackAlloc(addressSize);
      return check(wasm()._rollback_socket_get_local_address(this.pointer, out))
        ? readAddress(out)
        : "";
    });
  }

  /** The host, then the guests by arrival. We are among them. */
  get members(): Member[] {
    const members: Member[] = [];
    for (;;) {
      const member = optional(c.RoomMember, (out) =>
        wasm()._rollback_room_get_member(this.pointer, members.length, out),
      );
      if (member === undefined) return members;
      members.push({ ...member, away: this.#presence.isAway(member.address) });
    }
  }

  linkStats(member: string): LinkStats {
    return filled(c.ChannelPeerStats, (out) =>
      wasm()._rollback_channel_get_peer_stats(this.pointer, addresses([member]), out),
    );
  }

  /** The input delay that suits a match of these members, once their links have been measured. */
  recommendedInputDelay(config: Config, players: readonly string[]): number | undefined {
    const toleratedRollback = 3;
    return numberFrom((out) =>
      wasm()._rollback_channel_get_recommended_input_delay(
        this.pointer,
        makeConfig(config),
        addresses(players),
        players.length,
        toleratedRollback,
        out,
      ),
    );
  }

  /** Queues up to 16 KiB on channel 0, 1 or 2. It throws `queueFull` if the member is not reading. */
  send(to: string, channel: number, bytes: Uint8Array, delivery: Delivery = "reliable"): void {
    if (whole("channel", channel) < 0 || channel >= Presence.channel) {
      throw new RollbackError(
        "invalidArgument",
        `a game has channels 0, 1 and 2, not ${String(channel)}`,
      );
    }
    this.#tellPresenceFirst();
    check(this.#send(to, channel, bytes, delivery));
  }

  /** Takes the messages that have arrived. */
  messages(): Message[] {
    return this.#messages.splice(0);
  }

  /** For the host: announces a match. `slots` has the member that plays each, or "" for an open one. */
  startMatch(slots: readonly string[], settings: Uint8Array = new Uint8Array()): void {
    this.#tellPresenceFirst();
    withBytes(settings, (at) =>
      scoped(() =>
        check(
          wasm()._rollback_room_start_match(
            this.pointer,
            addresses(slots),
            slots.length,
            at,
            settings.length,
          ),
        ),
      ),
    );
  }

  /** Takes the newest match, once, and closes the session of the one before. */
  nextMatch(): Match | undefined {
    const start = optional(c.MatchStart, (out) =>
      wasm()._rollback_room_next_match(this.pointer, out),
    );
    if (start === undefined) return undefined;
    const { playerCount, settingsSize, ...rest } = start;
    this.#match = {
      ...rest,
      players: Array.from({ length: playerCount }, (_, slot) =>
        read(c.Player, start.players + slot * c.Player.size),
      ),
      settings: bytesAt(start.settings, settingsSize).slice(),
    };
    this.#closeSession();
    return this.#match;
  }

  /** Plays the match that was taken last, or watches it if we have no slot. */
  play(config: Config): Session {
    this.#closeSession();
    const watches = this.#match !== undefined && this.#match.localPlayer < 0;
    const session = Session.open((out) =>
      watches
        ? wasm()._rollback_room_spectate(this.pointer, makeConfig(config), 0, out)
        : wasm()._rollback_room_play(this.pointer, makeConfig(config), out),
    );
    session.afterPoll = () => {
      this.#afterPoll();
    };
    this.playing = { session, config, players: this.#match?.players ?? [] };
    return session;
  }

  /** Asks for an open slot. Call it until nextMatch() gives the match again, or it throws `roomFull`. */
  takeSlot(): void {
    check(wasm()._rollback_room_take_slot(this.pointer));
  }

  /** For the host: says that the match is over, so that later arrivals are not sent to it. */
  endMatch(): void {
    check(wasm()._rollback_room_end_match(this.pointer));
  }

  /** For the host. */
  removeMember(member: string): void {
    scoped(() => check(wasm()._rollback_room_remove_member(this.pointer, addresses([member]))));
  }

  /** For the host: refuses, or again admits, everyone who is not in the room now. */
  setLocked(locked: boolean): void {
    check(wasm()._rollback_room_set_locked(this.pointer, Number(locked)));
  }

  /** For the host: why a guest with another build, or a member's identity, was refused. */
  nextRefusal(): string | undefined {
    return optional(c.RoomRefusal, (out) => wasm()._rollback_room_next_refusal(this.pointer, out))
      ?.message;
  }

  /** @internal */
  protected destroy(pointer: number): void {
    this.#closeSession();
    wasm()._rollback_socket_destroy(pointer);
    if (typeof window !== "undefined") window.removeEventListener("pagehide", this.#closeWithPage);
  }

  #closeSession(): void {
    this.playing?.session.close();
    this.playing?.listener?.close();
    this.playing = undefined;
  }

  #send(to: string, channel: number, bytes: Uint8Array, delivery: Delivery): number {
    const mode = Object.hasOwn(c.DeliveryValues, delivery) ? c.DeliveryValues[delivery] : -1;
    return withBytes(bytes, (at) =>
      scoped(() =>
        wasm()._rollback_channel_send(
          this.pointer,
          addresses([to]),
          channel,
          at,
          bytes.length,
          mode,
        ),
      ),
    );
  }

  #afterPoll(): void {
    const listener = this.playing?.listener?.closed ? undefined : this.playing?.listener;
    scoped(() => {
      const at = make(c.ChannelMessage);
      while (
        this.#messages.length < mostUnreadMessages &&
        check(wasm()._rollback_channel_next_message(this.pointer, at))
      ) {
        const { from, channel, delivery, bytes, size } = read(c.ChannelMessage, at);
        if (!listener?.take(at) && !this.#presence.take(from, channel, bytesAt(bytes, size))) {
          this.#messages.push({ from, channel, delivery, bytes: bytesAt(bytes, size).slice() });
        }
      }
    });
    listener?.update();
    this.#tellPresence();
  }

  // Whoever hears from us then already knows that we are a page.
  #tellPresenceFirst(): void {
    this.#presence.hurry();
    this.#tellPresence();
  }

  #tellPresence(): void {
    this.#presence.update(
      () => this.#restartsOfOthers(),
      (to, bytes) => this.#send(to, Presence.channel, bytes, "reliable") === 0,
    );
  }

  // A member that is leaving, and we ourselves, have no link.
  #restartsOfOthers(): Map<string, number> {
    const restarts = new Map<string, number>();
    for (const { address } of this.members) {
      const link = optional(c.ChannelPeerStats, (out) =>
        Math.abs(wasm()._rollback_channel_get_peer_stats(this.pointer, addresses([address]), out)),
      );
      if (link !== undefined) restarts.set(address, link.restarts);
    }
    return restarts;
  }
}
