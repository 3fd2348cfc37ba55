import { init, runLoop } from "rollback-netcode";

import { Controls } from "./controls.ts";
import { element, write } from "./dom.ts";
import { connectPanel, drawPanel, pressMainButton } from "./panel.ts";
import { Rules } from "./rules.ts";
import { Speaker } from "./speaker.ts";
import { type Settings, Visit } from "./visit.ts";
import { explain } from "./words.ts";

async function loadSettings(): Promise<Settings> {
  const response = await fetch("settings.json");
  if (!response.ok) throw new Error("the file settings.json is missing");
  const settings = (await response.json().catch((error: unknown) => {
    throw new Error(`the file settings.json is not JSON: ${explain(error)}`);
  })) as Settings | null;
  const known = ["relays", "webrtc", "secondsForReload"];
  const unknown = Object.keys(settings ?? {}).find((name) => !known.includes(name));
  if (unknown)
    throw new Error(`the file settings.json has "${unknown}", but takes only ${known.join(", ")}`);
  if (!settings?.relays) throw new Error("the file settings.json has no relays");
  if (!Number.isFinite(settings.secondsForReload ?? 0)) {
    throw new Error("in settings.json, secondsForReload must be a number");
  }
  return settings;
}

async function main(): Promise<void> {
  const [rules, settings] = await Promise.all([Rules.load(), loadSettings(), init()]);
  const controls = new Controls(rules.buttons, element("pad"));
  const speaker = new Speaker(rules);
  const visit = new Visit({ rules, controls, speaker }, settings);
  const picture = (element("picture") as HTMLCanvasElement).getContext("2d", { alpha: false });

  connectPanel(visit, rules.roster);
  element("sound").onclick = () => {
    speaker.muted = !speaker.muted;
    element("sound").ariaPressed = String(!speaker.muted);
  };
  addEventListener("keydown", ({ key, repeat, target }) => {
    if (key === "Enter" && !repeat && !(target instanceof HTMLButtonElement)) pressMainButton();
  });
  addEventListener("hashchange", visit.followLink.bind(visit));
  visit.followLink();

  function update(): void {
    visit.update();
    const { match } = visit;
    controls.playing = match !== undefined && !match.ending && match.seat.slot >= 0;
  }

  function draw(): void {
    const frame = (performance.now() * 60) / 1000;
    picture?.putImageData(visit.match?.draw() ?? rules.drawTitle(visit.character, frame), 0, 0);
    drawPanel(visit);
    controls.draw();
    if (document.body.classList.contains("playing") !== controls.playing) {
      if (document.body.classList.toggle("playing")) scrollTo(0, 0);
    }
    if (controls.takeStart()) pressMainButton();
  }

  // The room closes with the page, so a page that Back brings out of the cache starts again.
  addEventListener("pagehide", runLoop(update, draw));
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) location.reload();
  });
}

main().catch((error: unknown) => {
  write("heading", "The game did not load");
  write("problem", `${explain(error)} Reload the page to try again.`);
});
