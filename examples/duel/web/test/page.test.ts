// One file, so that all of it shares one Chromium. What is passed to `prepare` runs in the page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test, type TestContext } from "node:test";

import type { Page } from "playwright-core";
import { init, Room } from "rollback-netcode";

import {
  checksum,
  folder,
  headless,
  invite,
  open,
  press,
  settings,
  shows,
  site,
} from "./support.ts";

declare global {
  interface Window {
    connections: RTCPeerConnection[];
    soundsStarted: number;
    gamepad: { axes: number[]; buttons: { pressed: boolean }[] };
    showPictures(count: number, hertz: number): void;
  }
}

const quick = `${site}?quick`;
const finalState = /final state: (\w+)\n/;

/** Throws fireballs until the match has a result. */
async function fight(page: Page): Promise<string> {
  const result = checksum(page);
  const soon = () => new Promise<undefined>((resolve) => setTimeout(resolve, 150));
  while ((await Promise.race([result, soon()])) === undefined) await page.keyboard.press("h");
  return result;
}

/** Runs a room until the test ends. */
function keep(t: TestContext, room: Room): void {
  const polling = setInterval(() => room.poll(), 10);
  t.after(() => {
    clearInterval(polling);
    room.close();
  });
}

test("two pages play over WebRTC, a third watches, and the rematch falls back to the relay", async (t) => {
  const host = await open(t, quick);
  const link = await invite(host);
  await press(host, "Copy");
  await shows(host, "copy", /Copied/);
  assert.equal(await host.evaluate(() => navigator.clipboard.readText()), link);
  const guest = await open(t, link, {
    prepare: () => {
      window.connections = [];
      window.RTCPeerConnection = class extends RTCPeerConnection {
        constructor(configuration?: RTCConfiguration) {
          super(configuration);
          window.connections.push(this);
        }
      };
      window.soundsStarted = 0;
      AudioBufferSourceNode.prototype.start = () => ++window.soundsStarted;
    },
  });
  const watcher = await open(t, link);
  await shows(watcher, "advice", /3 people/);
  await guest.getByText("brawler").click();
  await guest.waitForFunction(() => window.connections[1]?.connectionState === "connected");
  await press(guest, "Ready");
  await press(host, "Ready");
  const [first] = await Promise.all([
    fight(guest),
    shows(watcher, "heading", /You are watching/),
    shows(guest, "ping", /\d+ ms/),
  ]);
  assert.deepEqual([await checksum(host), await checksum(watcher)], [first, first]);
  // A round in which no fireball came in time is a draw, which counts for both.
  const hostsRounds = (await shows(guest, "heading", /You win 2–[01]/)).slice(-1);
  await shows(watcher, "heading", new RegExp(`Player 2 wins 2–${hostsRounds}`));
  for (const page of [host, guest]) await shows(page, "path", /WebRTC/);
  assert.ok((await guest.evaluate(() => window.soundsStarted)) > 0);
  await press(watcher, "Leave");

  const [download] = await Promise.all([
    host.waitForEvent("download"),
    press(host, "Save the replay"),
  ]);
  const replay = join(folder, download.suggestedFilename());
  await download.saveAs(replay);
  const viewer = headless(t, "--replay", replay);
  await viewer.prints(new RegExp(`the score is ${hostsRounds}-2`));
  assert.equal((await viewer.ended)[0], 0);

  await press(host, "Rematch");
  await press(guest, "Rematch");
  await shows(guest, "heading", /Fight/);
  const second = fight(guest);
  await shows(guest, "frame", /\d\d/);
  await guest.evaluate(() => window.connections.forEach((connection) => connection.close()));
  for (const page of [host, guest]) await shows(page, "path", /Relay/);
  assert.equal(await second, await checksum(host));
  await shows(host, "heading", /You lose/);
});

test("a native guest takes the page's link, a hidden tab plays on, and a page watches", async (t) => {
  const host = await open(t, quick, { ordinaryTab: true });
  const link = await invite(host);
  const watcher = await open(t, link);
  await shows(host, "advice", /2 people/);
  await press(host, "Ready");
  await shows(host, "heading", /You are ready/);
  const devTools = await host.context().newCDPSession(host);
  const { windowId } = await devTools.send("Browser.getWindowForTarget");
  const setWindow = (windowState: "minimized" | "normal") =>
    devTools.send("Browser.setWindowBounds", { windowId, bounds: { windowState } });
  await setWindow("minimized");
  await host.waitForFunction(() => document.hidden, null, { polling: 50 });
  const pictureCame = host.evaluate(() =>
    new Promise(requestAnimationFrame).then(() => document.hidden),
  );

  const native = headless(t, "--invite", link, "--character", "runner");
  await shows(watcher, "notice", /in another tab/);
  await native.prints(/Your opponent is in another tab/);
  const final = await native.prints(finalState);
  assert.equal((await native.ended)[0], 0);
  assert.equal(await checksum(watcher), final);
  await setWindow("normal");
  assert.equal(await pictureCame, false, "a hidden tab got a picture");
  assert.equal(await checksum(host), final);
});

test("a reloaded page rejoins a native host, whose room then closes", async (t) => {
  const guest = await open(t, site);
  const relay = settings.relays[0]?.address ?? "";
  const native = headless(t, "--relay", relay, "--quick", "--wait-for-rejoin", "90");
  const link = `${site}#${await native.prints(/invite: (\S+)\n/)}`;
  await guest.goto(link);
  await press(guest, "Ready");
  await shows(guest, "frame", /\d\d/);
  await guest.reload();
  await native.prints(/Player 2 left the match[^]*Waiting 90 s/);
  assert.equal(await checksum(guest), await native.prints(finalState));
  assert.equal((await native.ended)[0], 0);
  await shows(guest, "problem", /The room has closed/);
  assert.ok(await guest.getByRole("button", { name: "Save the replay" }).isVisible());
});

test("a native guest waits for a host that reloads, and hosts the rematch", async (t) => {
  const host = await open(t, quick);
  const link = await invite(host);
  const native = headless(t, "--invite", link, "--wait-for-rejoin", "90", "--matches", "2");
  await press(host, "Ready");
  await shows(host, "frame", /\d\d/);
  await host.reload();
  await native.prints(/Player 1 left the match[^]*Waiting 90 s/);
  assert.equal(await checksum(host), await native.prints(finalState));
  await press(host, "Rematch");
  await shows(host, "heading", /Fight/);
  await native.prints(/final state[^]*match \d+:/);
});

test("a spectator who inherits the room watches on once the host is back", async (t) => {
  const host = await open(t, site);
  const link = await invite(host);
  const watcher = await open(t, `${link}?from=chat`);
  await shows(host, "advice", /2 people/);
  const native = headless(t, "--invite", link, "--wait-for-rejoin", "90");
  await press(host, "Ready");
  await shows(watcher, "frame", /\d\d/);
  await host.goto("about:blank");
  await shows(watcher, "advice", /2 people/);
  await host.goBack();
  await native.prints(/Player 1 joined/);
  const rejoinedAt = Number(await shows(host, "frame", /\d\d+/));
  await watcher.waitForFunction(
    (frame) => Number(document.getElementById("frame")?.textContent) > frame,
    rejoinedAt,
    { polling: 50 },
  );
});

test("a reloaded host rejoins, both see a pause, and a closed tab says goodbye", async (t) => {
  const host = await open(t, site, { settings: { secondsForReload: 1 } });
  const guest = await open(t, await invite(host));
  await press(guest, "Ready");
  await press(host, "Ready");
  await shows(host, "frame", /\d\d/);
  await Promise.all([shows(guest, "notice", /Your opponent has left/), host.reload()]);
  await shows(host, "frame", /\d\d/);
  await shows(host, "heading", /Fight/);
  await guest.getByText("Your opponent has left").waitFor({ state: "hidden" });

  await press(host, "Pause");
  await shows(guest, "notice", /paused/);
  await press(host, "Resume");
  await guest.getByText("paused").waitFor({ state: "hidden" });

  // The notice is brief, so keep all that it says.
  await host.evaluate(() => {
    const notice = document.getElementById("notice") as HTMLElement;
    new MutationObserver(() => (notice.title += notice.textContent)).observe(notice, {
      childList: true,
    });
  });
  await guest.close({ runBeforeUnload: true });
  await shows(host, "problem", /A player left before the end/);
  assert.match(
    (await host.locator("#notice").getAttribute("title")) ?? "",
    /Your opponent has left/,
  );
  await shows(host, "advice", /Nobody else/);
});

test("the bot's match runs 60 frames a second on any display, with a gamepad or by touch", async (t) => {
  const page = await open(t, site, {
    device: { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true },
    prepare: () => {
      window.gamepad = {
        axes: [0, 0],
        buttons: Array.from({ length: 16 }, () => ({ pressed: false })),
      };
      navigator.getGamepads = () => [null, window.gamepad as unknown as Gamepad];
      // A display and a clock that only the test moves.
      let now = 0;
      let next: FrameRequestCallback | undefined;
      performance.now = () => now;
      window.requestAnimationFrame = (callback) => ((next = callback), 1);
      window.showPictures = (count, hertz) => {
        for (; count > 0; --count) next?.((now += 1000 / hertz));
      };
    },
  });
  const run = (count: number, hertz: number) =>
    page.evaluate(
      ({ count, hertz }) => {
        window.showPictures(count, hertz);
        const held = [...document.querySelectorAll<HTMLElement>(".held")];
        const frame = Number(document.getElementById("frame")?.textContent);
        return { frame, held: held.map((button) => button.dataset.button) };
      },
      { count, hertz },
    );
  await shows(page, "characters", /monk/);
  await run(1, 60);
  await page.evaluate(() => {
    window.gamepad.buttons[9] = window.gamepad.buttons[0] = { pressed: true };
    window.gamepad.axes[0] = -1;
  });
  assert.deepEqual((await run(5, 60)).held, ["left", "punch"]);
  await page.evaluate(() => (navigator.getGamepads = () => []));

  for (const hertz of [30, 60, 75, 144, 240]) {
    const before = (await run(1, hertz)).frame;
    const frames = (await run(hertz, hertz)).frame - before;
    assert.ok(Math.abs(frames - 60) <= 1, `${frames} frames in a second at ${hertz} Hz`);
  }

  const centre = async (button: string, id: number) => {
    const box = await page.locator(`[data-button=${button}]`).boundingBox();
    assert.ok(box && box.x >= 0 && box.x + box.width <= 360 && box.y + box.height <= 740);
    return { x: box.x + box.width / 2, y: box.y + box.height / 2, id };
  };
  const screen = await page.context().newCDPSession(page);
  const touchPoints = [await centre("right", 0), await centre("guard", 1)];
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  assert.deepEqual((await run(3, 60)).held, ["right", "guard"]);
  await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  assert.deepEqual((await run(3, 60)).held, []);
});

test("a phone on its side shows the whole picture, a problem and the way on", async (t) => {
  const device = { viewport: { width: 667, height: 320 }, hasTouch: true, isMobile: true };
  const page = await open(t, `${site}#rbinvite2-00`, { device });
  await shows(page, "problem", /damaged/);
  for (const id of ["picture", "problem", "bot", "host"]) {
    const box = await page.locator(`#${id}`).boundingBox();
    assert.ok(box && box.x + box.width <= 667 && box.y + box.height <= 320, id);
  }
});

test("a duplicated tab can enter as someone else, and stays that", async (t) => {
  const host = await open(t, site);
  const link = await invite(host);
  const copy = await open(t, site);
  await shows(copy, "characters", /monk/);
  const storage = await host.evaluate(() => Object.entries(sessionStorage));
  await copy.evaluate(
    (entries) => Object.assign(sessionStorage, Object.fromEntries(entries)),
    storage,
  );
  await copy.goto(link.replace("#", "?copy#"));
  await shows(copy, "problem", /already in this room/);
  await press(copy, "Try again");
  await shows(copy, "advice", /2 people/);
  assert.notDeepEqual(await copy.evaluate(() => Object.entries(sessionStorage)), storage);
});

test("a mistake in settings.json is named, and not blamed on the link", async (t) => {
  const page = await open(t, site);
  const link = await invite(page);
  for (const [body, cause] of [
    ['{ "relays": [], }', /settings.json is not JSON/],
    [JSON.stringify({ ...settings, webRTC: {} }), /has "webRTC"/],
    [JSON.stringify({ ...settings, secondsForReload: "ten" }), /must be a number/],
    [JSON.stringify({ ...settings, webrtc: { iceServers: [{ urls: "x" }] } }), /RTCPeerConnection/],
  ] as const) {
    await page.route("**/settings.json", (route) => route.fulfill({ body: `\ufeff${body}\r\n` }));
    await page.reload();
    await shows(page, "problem", cause);
    assert.equal(page.url(), link);
  }
});

test("each failure gets a plain message and a way on", async (t) => {
  const nowhere = {
    relays: [{ url: `${site.replace("http", "ws")}no-relay`, address: "127.0.0.1:7500" }],
  };
  const stranded = await open(t, site, { settings: nowhere });
  await press(stranded, "Invite a friend");

  const page = await open(t, `${site}#rbinvite2-%3Cb%3E`);
  await shows(page, "problem", /This link is damaged/);
  const old = await invite(page);

  await init();
  const { relays } = settings;
  keep(t, Room.join(old.split("#")[1] ?? "", { relays, build: "<b>1</b>" }));
  await shows(page, "problem", /<b>1<\/b>/);

  await page.reload();
  await shows(page, "problem", /This one has a new link/);
  await page.locator("#link").waitFor();
  await page.goto(old);
  await shows(page, "problem", /This link is out of date/);

  const relay = relays[0]?.address ?? "";
  const forTwo = await headless(t, "--relay", relay).prints(/invite: (\S+)\n/);
  const second = await open(t, `${site}#${forTwo}`);
  await shows(second, "advice", /2 people/);
  await page.goto(`${site}#${forTwo}`);
  await shows(page, "problem", /This room is full/);
  await press(second, "Leave");
  await press(page, "Try again");
  await shows(page, "advice", /2 people/);

  await shows(stranded, "problem", /The relay or the host does not answer.*cannot be reached/);
  assert.ok(await stranded.getByRole("button", { name: "Try again" }).isVisible());
  await press(stranded, "Play the bot");
  await shows(stranded, "frame", /\d\d/);
});
