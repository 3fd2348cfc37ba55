import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";

import { type Game, init, type Room, type Step } from "rollback-netcode/full";

await init();

export const root = process.env.ROLLBACK_SOURCE_DIR ?? join(import.meta.dirname, "../../..");
export const config = { inputSize: 1, maxStateSize: 8, contentId: "dice" };

export class Dice implements Game {
  state = new Uint32Array(2);

  save(buffer: Uint8Array) {
    buffer.set(new Uint8Array(this.state.buffer));
    return 8;
  }

  load(state: Uint8Array) {
    new Uint8Array(this.state.buffer).set(state);
  }

  advance({ inputs }: Step) {
    this.state[0] += 1;
    for (const [input] of inputs) this.state[1] = Math.imul(this.state[1], 31) + input;
  }
}

export async function startRelay(t: TestContext) {
  const flags = ["relay", "--listen", "127.0.0.1:0", "--websocket", "0"];
  const relay = spawn(join(root, "build/release/bin/rollback"), flags);
  t.after(() => relay.kill());
  const addresses = [];
  for await (const line of createInterface(relay.stdout)) {
    if (addresses.push(line.split(" on ")[1]) === 2) break;
  }
  relay.stdout.resume();
  return { address: addresses[0], url: `ws://${addresses[1]}` };
}

/** Calls `step` until it returns something, and gives that. */
export async function until<T>(step: () => T): Promise<NonNullable<T>> {
  for (let tries = 0; tries < 30_000; ++tries) {
    const result = step();
    if (result) return result;
    await setTimeout(2);
  }
  assert.fail("it never happened");
}

/** `settle` polls every room of the test, until its own is in or has failed. */
export function lobby(t: TestContext) {
  const rooms: Room[] = [];
  t.after(() => rooms.forEach((room) => room.close()));
  const poll = () => rooms.forEach((room) => room.closed || room.poll());
  const settle = async (room: Room) => {
    rooms.push(room);
    await until(() => (poll(), room.entered || room.error));
    return room;
  };
  return { poll, settle };
}
