const presenceMark = 0x70;
const checkPeriodMs = 250;

/** @internal Who has hidden their tab. It is two bytes on a room's channel: 0x70, then 1 or 0. */
export class Presence {
  static readonly channel = 3;
  readonly #away = new Set<string>();
  readonly #told = new Map<string, string>();
  #checkAt = 0;

  isAway(member: string): boolean {
    return this.#away.has(member);
  }

  /** Whether the message was of this kind. */
  take(from: string, channel: number, bytes: Uint8Array): boolean {
    if (channel !== Presence.channel || bytes.length !== 2 || bytes[0] !== presenceMark)
      return false;
    if (bytes[1] === 1) this.#away.add(from);
    else this.#away.delete(from);
    return true;
  }

  /** Makes the next update look at once. */
  hurry(): void {
    this.#checkAt = 0;
  }

  /** `links` gives each other member, with how often it has restarted. `send` may fail. */
  update(links: () => Map<string, number>, send: (to: string, bytes: Uint8Array) => boolean): void {
    if (performance.now() < this.#checkAt) return;
    this.#checkAt = performance.now() + checkPeriodMs;
    const members = links();
    for (const member of [...this.#away, ...this.#told.keys()]) {
      if (!members.has(member)) {
        this.#away.delete(member);
        this.#told.delete(member);
      }
    }
    if (typeof document === "undefined") return;
    for (const [member, restarts] of members) {
      const news = `${String(document.hidden)} ${String(restarts)}`;
      if (
        this.#told.get(member) !== news &&
        send(member, Uint8Array.of(presenceMark, Number(document.hidden)))
      ) {
        this.#told.set(member, news);
      }
    }
  }
}
