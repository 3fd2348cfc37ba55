import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { gzipSync } from "node:zlib";

import { build, createServer } from "vite";

import { startChromium } from "./chromium.ts";
import { root, startRelay } from "./support.ts";

const guide = readFileSync(join(root, "docs/web.md"), "utf8");
const block = (language: string) => guide.split("```" + language + "\n")[1].split("```")[0];

// Beside the tests, so that it finds the same installed package.
function writeProject(t: TestContext, script: string) {
  const folder = mkdtempSync(join(import.meta.dirname, "../guide-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "index.html"), block("html"));
  writeFileSync(join(folder, "main.ts"), script);
  return folder;
}

test("the guide's game has sound types, and two pages play it over WebRTC", async (t) => {
  const relay = await startRelay(t);
  const script = block("ts").replace("ws://127.0.0.1:7501", relay.url);
  const folder = writeProject(t, script + "\nObject.assign(window, { room });");
  const flags = "--noEmit --strict --target es2022 --module nodenext".split(" ");
  const compiler = join(import.meta.dirname, "../node_modules/typescript/bin/tsc");
  execFileSync(process.execPath, [compiler, ...flags, "main.ts"], {
    cwd: folder,
    stdio: "inherit",
  });

  const server = await createServer({
    root: folder,
    logLevel: "warn",
    server: { host: "127.0.0.1", port: 0 },
  });
  t.after(() => server.close());
  const url = (await server.listen()).resolvedUrls?.local[0] ?? "";
  const open = await startChromium(t);
  const host = await open(url);
  const guest = await open(url + (await host.getByText("Open this link").getAttribute("href")));
  await guest.waitForFunction("window.room?.members[0]?.direct");
  await guest.keyboard.down("Space");
  await host.getByText(/^0 : \d\d+$/).waitFor();
  await guest.close({ runBeforeUnload: true });
  await host.waitForFunction("room.members.length === 1", null, { timeout: 10_000 });
});

test("a page that uses all of the main module downloads at most 250 kB, gzipped", async (t) => {
  const folder = writeProject(t, 'import * as all from "rollback-netcode"; console.log(all);');
  await build({ root: folder, logLevel: "error" });
  const assets = join(folder, "dist/assets");
  const files = readdirSync(assets);
  const size = files.reduce(
    (sum, file) => sum + gzipSync(readFileSync(join(assets, file)), { level: 9 }).length,
    0,
  );
  t.diagnostic(`${size} bytes in ${files.join(", ")}`);
  assert.ok(files.some((file) => file.endsWith(".wasm")));
  assert.ok(size <= 250_000, `${size} bytes`);
});
