// Serves the built page with a relay of its own, both on loopback, until it is interrupted.
// usage: node serve.ts PATH_OF_ROLLBACK

import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { preview } from "vite";

const root = join(import.meta.dirname, "..");
const flags = ["relay", "--listen", "127.0.0.1:0", "--websocket", "0"];
const relay = spawn(process.argv[2] ?? "rollback", flags, { stdio: ["ignore", "pipe", "inherit"] });
relay.on("exit", (status) => process.exit(status ?? 1));
process.on("exit", () => relay.kill());
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

// Its first two lines end with its UDP address and its WebSocket's.
const addresses: string[] = [];
for await (const line of createInterface(relay.stdout)) {
  if (addresses.push(line.split(" on ")[1] ?? "") === 2) break;
}
relay.stdout.resume();
const [address = "", websocket = ""] = addresses;

const settings = JSON.parse(readFileSync(join(root, "public/settings.json"), "utf8")) as object;
const relays = [{ url: `ws://${websocket}`, address }];
writeFileSync(join(root, "dist/settings.json"), JSON.stringify({ ...settings, relays }));

const server = await preview({
  root,
  logLevel: "warn",
  preview: { host: "127.0.0.1", port: 8080 },
});
console.log(`The relay is on ${address}. Open ${server.resolvedUrls?.local[0] ?? ""}`);
