// Plays a minute through the relay's WebSocket, and counts stalls. `scripts/browser loss` runs it.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { Room } from "rollback-netcode/full";

import { config, Dice, root, until } from "./support.ts";

const flags = ["relay", "--listen", "192.0.2.1:7500", "--websocket", "192.0.2.1:7501"];
const relay = spawn(join(root, "build/release/bin/rollback"), flags, {
  stdio: ["ignore", "pipe", "inherit"],
});
process.on("exit", () => relay.kill());
await createInterface(relay.stdout)[Symbol.asyncIterator]().next();

const relays = [{ url: "ws://192.0.2.2:7501", address: "192.0.2.1:7500" }];
const host = Room.host({ relays });
await until(() => (host.poll(), host.entered));
const rooms = [host, Room.join(host.invite, { relays })];
const poll = () => rooms.forEach((room) => room.poll());
await until(() => (poll(), rooms[1].entered));
host.startMatch(rooms.map((room) => room.address));
for (const room of rooms) await until(() => (poll(), room.nextMatch()));

const players = rooms.map((room) => ({ session: room.play(config), game: new Dice() }));
for (let second = 1; second <= 60; ++second) {
  await until(() => {
    players.forEach(({ session, game }, slot) => {
      session.setInput(slot, Uint8Array.of(session.info.currentFrame >> 3));
      for (let ticks = session.ticksDue(); ticks > 0; --ticks) session.tick(game);
    });
    return players[0].session.info.currentFrame >= 60 * second;
  });
}
for (const { session } of players) {
  const { stalls, stalledTicks, maxRollbackDepth } = session.stats;
  console.log(
    `${stalls} stalls, ${stalledTicks} stalled ticks, rollbacks up to ${maxRollbackDepth}`,
  );
}
rooms.forEach((room) => room.close());
process.exit();
