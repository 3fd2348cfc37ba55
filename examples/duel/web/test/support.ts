import assert from "node:assert/strict";
import { type ChildProcess, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext } from "node:test";

import {
  type BrowserContextOptions,
  chromium,
  type ConnectOverCDPTransport,
  type Page,
} from "playwright-core";

import type { Settings } from "../src/visit.ts";

export const bin = join(import.meta.dirname, "../../../../build/release/bin");
export const folder = mkdtempSync(join(tmpdir(), "duel-page-"));
const patienceMs = 90_000;

/** A program, and all that it has printed. It ends with the tests at the latest. */
export class Program {
  readonly ended: Promise<unknown[]>;
  readonly #process: ChildProcess;
  #output = "";

  constructor(path: string, ...flags: string[]) {
    this.#process = spawn(path, flags);
    this.ended = once(this.#process, "exit");
    for (const stream of [this.#process.stdout, this.#process.stderr]) {
      stream?.on("data", (text: Buffer) => (this.#output += text.toString()));
    }
    process.on("exit", () => this.#process.kill());
  }

  /** Waits for the pattern, and gives its first group. */
  async prints(pattern: RegExp): Promise<string> {
    for (const deadline = Date.now() + patienceMs; Date.now() < deadline;) {
      const found = pattern.exec(this.#output);
      if (found) return found[1] ?? "";
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    assert.fail(`${String(pattern)} is not in:\n${this.#output}`);
  }

  async stop(): Promise<void> {
    this.#process.kill();
    await this.ended;
  }
}

const serve = join(import.meta.dirname, "../tools/serve.ts");
const server = new Program(process.execPath, serve, join(bin, "rollback"));

// Each window would start processes for these.
const costlyFeatures =
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,SpareRendererForSitePerProcess";

// Playwright's own launch would turn off the throttling of hidden tabs.
const program = new Program(
  execSync("command -v chromium").toString().trim(),
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ...["--headless", "--disable-gpu", "--mute-audio", "--no-first-run"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"],
  ...[
    "--allow-loopback-in-peer-connection",
    `--disable-features=WebRtcHideLocalIpsWithMdns,${costlyFeatures}`,
  ],
  ...["--remote-debugging-port=0", `--user-data-dir=${join(folder, "profile")}`, "about:blank"],
);
export const site = await server.prints(/Open (\S+)\n/);
export const settings = (await (await fetch(`${site}settings.json`)).json()) as Settings;

// Playwright makes every tab believe that it is visible. This leaves that out while asked to.
let keepsVisibility = false;
const socket = new WebSocket(await program.prints(/listening on (\S+)\n/));
const transport: ConnectOverCDPTransport = {
  send(message: { method?: string }) {
    const skips = keepsVisibility && message.method === "Emulation.setFocusEmulationEnabled";
    socket.send(JSON.stringify(skips ? { ...message, params: { enabled: false } } : message));
  },
  close: () => socket.close(),
};
socket.onmessage = ({ data }) => transport.onmessage?.(JSON.parse(data));
socket.onclose = () => transport.onclose?.();
await once(socket, "open");
const browser = await chromium.connectOverCDP(transport, { timeout: patienceMs });

after(async () => {
  await browser.close();
  await Promise.all([program.stop(), server.stop()]);
  rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
});

interface Visitor {
  /** Runs in the page before its own code. */
  prepare?: () => void;
  settings?: Partial<Settings>;
  device?: BrowserContextOptions;
  /** A tab that Playwright leaves alone, so that it can be hidden. */
  ordinaryTab?: boolean;
}

// Drawing with no GPU is most of the tests' work, so most visitors have a display of about 25 Hz.
function slowDisplay(): void {
  window.requestAnimationFrame = (callback) => window.setTimeout(callback, 40);
  window.cancelAnimationFrame = (request) => window.clearTimeout(request);
}

/** Opens the page as a new visitor. An error in it fails the test. */
export async function open(t: TestContext, url: string, visitor: Visitor = {}): Promise<Page> {
  // A small window is quicker to draw.
  const device = visitor.device ?? { viewport: { width: 320, height: 600 } };
  const context = await browser.newContext(device);
  // Without these, Chromium gathers no candidate on loopback.
  await context.grantPermissions(["camera", "microphone", "clipboard-read", "clipboard-write"]);
  keepsVisibility = visitor.ordinaryTab ?? false;
  const page = await context.newPage();
  page.setDefaultTimeout(patienceMs);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  // A busy machine is slow to reload a page.
  const json = { ...settings, secondsForReload: 90, ...visitor.settings };
  await page.route("**/settings.json", (route) => route.fulfill({ json }));
  if (!visitor.ordinaryTab) await page.addInitScript(slowDisplay);
  if (visitor.prepare) await page.addInitScript(visitor.prepare);
  await page.goto(url);
  return page;
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).click();
}

/** Waits until the element has the text. A hidden tab gets no pictures, so this polls by time. */
export async function shows(page: Page, id: string, pattern: RegExp): Promise<string> {
  const found = await page
    .waitForFunction(
      ({ id, source }) =>
        new RegExp(source).exec(document.getElementById(id)?.textContent ?? "")?.[0],
      { id, source: pattern.source },
      { polling: 50 },
    )
    .catch(async () => {
      assert.fail(`#${id} lacks ${String(pattern)}:\n${await page.locator("main").innerText()}`);
    });
  return (await found.jsonValue()) ?? "";
}

/** Opens a room, and gives its link. */
export async function invite(page: Page): Promise<string> {
  await press(page, "Invite a friend");
  await page.locator("#link").waitFor();
  return page.locator("#link").inputValue();
}

export function checksum(page: Page): Promise<string> {
  return shows(page, "checksum", /[0-9a-f]{32}/);
}

export function headless(t: TestContext, ...flags: string[]): Program {
  const duel = new Program(join(bin, "duel_headless"), ...flags);
  t.after(() => duel.stop());
  return duel;
}
