// The words and buttons beside the picture.

import { element, show, write } from "./dom.ts";
import type { Lobby } from "./lobby.ts";
import type { Ending, Match } from "./match.ts";
import type { Traits } from "./rules.ts";
import type { Visit } from "./visit.ts";

const link = element("link") as HTMLInputElement;
const characters = element("characters") as HTMLFieldSetElement;

function verdict({ result }: Ending, slot: number): string {
  if (result === undefined) return "No result";
  const rounds = [result.leftRounds, result.rightRounds];
  const score = `${String(Math.max(...rounds))}–${String(Math.min(...rounds))}`;
  if (result.winner < 0) return `A draw, ${score}`;
  if (slot < 0) return `Player ${String(result.winner + 1)} wins ${score}`;
  return result.winner === slot ? `You win ${score}` : `You lose, ${score}`;
}

function heading(match: Match | undefined, lobby: Lobby | undefined): string {
  if (match?.ending) return verdict(match.ending, match.seat.slot);
  if (match?.seat.againstBot) return "You against the bot";
  if (match) return match.seat.slot < 0 ? "You are watching" : "Fight!";
  if (lobby && !lobby.room.entered) return "Connecting…";
  return lobby?.pick === undefined ? "Choose your fighter" : "You are ready";
}

function advice(lobby: Lobby | undefined, running: boolean): string {
  if (!lobby?.room.entered) {
    return lobby ? "" : "A punch beats a crouching guard, and a sweep beats a standing one.";
  }
  const { members, isHost } = lobby.room;
  const company =
    members.length === 1 ? "Nobody else is here." : `${String(members.length)} people are here.`;
  if (running) return company;
  if (lobby.pick !== undefined)
    return `${company} Waiting for ${isHost ? "an opponent" : "the host"}.`;
  if (lobby.hasChallenger) return `${company} Your opponent is ready.`;
  return isHost
    ? company
    : `${company} The first guest who is ready plays the host. The others watch.`;
}

function drawFigures(match: Match, lobby: Lobby | undefined): void {
  const rival = lobby?.rival;
  const ping = lobby?.pingMs;
  write("ping", ping === undefined ? "–" : `${ping.toFixed(0)} ms`);
  write("path", rival ? (rival.direct ? "WebRTC" : "Relay") : "–");
  write("rollbacks", String(match.rollbacks));
  write("frame", String(match.frame));
}

export function drawPanel({ match, lobby, problem, retry }: Visit): void {
  const running = match !== undefined && match.ending === undefined;
  const inRoom = lobby?.room.entered ?? false;
  const atTitle = !lobby && !running;
  const rival = match?.seat.slot === -1 ? "Player 1" : "Your opponent";
  const away = running && lobby?.rival?.away ? `${rival} is in another tab.` : "";

  write("heading", heading(match, lobby));
  write("advice", advice(lobby, running));
  write("problem", [match?.ending?.trouble, problem, lobby?.refusal].join(" ").trim());
  write("notice", [match?.notice, away].join(" ").trim());
  show("characters", !running && (inRoom || atTitle));
  characters.disabled = lobby?.pick !== undefined;

  const mayReady = inRoom && !running && lobby?.pick === undefined;
  write("ready", !mayReady ? "" : match && match.seat.slot >= 0 ? "Rematch" : "Ready");
  write("bot", !atTitle ? "" : match?.seat.againstBot ? "Rematch" : "Play the bot");
  write("pause", !running || match.seat.slot < 0 ? "" : match.pausedByUs ? "Resume" : "Pause");
  show("host", atTitle);
  show("retry", retry !== undefined);
  show("replay", match?.ending !== undefined && match.frame > 0);
  show("leave", !atTitle);

  show("invitation", inRoom);
  const address = lobby && inRoom ? new URL(`#${lobby.room.invite}`, location.href).href : "";
  if (link.value !== address) link.value = address;

  show("figures", match !== undefined);
  if (match) drawFigures(match, lobby);
  write("checksum", match?.ending?.result ? `Final state ${match.ending.checksum}` : "");
}

function saveReplay(replay: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([replay], { type: "application/octet-stream" }));
  const date = new Date().toISOString().slice(0, 19).replace(/\D/g, "-");
  Object.assign(document.createElement("a"), { href, download: `duel-${date}.rbk` }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}

// Only a secure page has the clipboard. Elsewhere the link is at least selected.
async function copyLink(): Promise<void> {
  link.select();
  try {
    await navigator.clipboard.writeText(link.value);
    write("copy", "Copied");
  } catch {
    write("copy", "Selected");
  }
  setTimeout(() => {
    write("copy", "Copy");
  }, 2000);
}

export function connectPanel(visit: Visit, roster: readonly Traits[]): void {
  roster.forEach(({ name, speed, damage }, character) => {
    const radio = Object.assign(document.createElement("input"), {
      type: "radio",
      name: "character",
      checked: character === visit.character,
      onchange: () => (visit.character = character),
    });
    const traits = document.createElement("small");
    traits.textContent = `speed ${String(speed)}\npower ${String(damage)}`;
    characters.appendChild(document.createElement("label")).append(radio, name, traits);
  });

  element("bot").onclick = visit.playBot.bind(visit);
  element("host").onclick = visit.host.bind(visit);
  element("leave").onclick = visit.leave.bind(visit);
  element("retry").onclick = () => visit.retry?.();
  element("pause").onclick = () => visit.match?.togglePause();
  element("copy").onclick = copyLink;
  element("ready").onclick = () => {
    if (visit.lobby) visit.lobby.pick = visit.character;
  };
  element("replay").onclick = () => {
    if (visit.match?.ending) saveReplay(visit.match.ending.replay);
  };
}

/** What Enter and a gamepad's Start do. */
export function pressMainButton(): void {
  ["ready", "bot", "pause"]
    .map(element)
    .find((button) => !button.hidden)
    ?.click();
}
