// Failures, in words for a player. Some quote another machine, so the page shows them only as text.

import { type ErrorCode, RollbackError, type SessionInfo } from "rollback-netcode";

const problems: Partial<Record<ErrorCode, string>> = {
  noSuchRoom:
    "This link is out of date: its room has closed. Ask for a new one, or invite a friend yourself.",
  roomFull: "This room is full. Try again when someone has left.",
  relayFull: "The relay is full. Try again later.",
  roomGone: "The room has closed.",
};

export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1).replace(/\.?$/, ".");
}

export function explain(error: unknown): string {
  const detail = sentence(error instanceof Error ? error.message : String(error));
  if (!(error instanceof RollbackError)) return detail;
  if (error.code === "noAnswer") return `The relay or the host does not answer. ${detail}`;
  if (error.code === "invalidKey" && detail.includes("same identity")) {
    return "You are already in this room, in another tab. Try again to enter as someone else.";
  }
  return problems[error.code] ?? detail;
}

export const damagedLink =
  "This link is damaged or cut short. Ask for it again, or invite a friend yourself.";

const endings: Partial<Record<SessionInfo["endReason"], string>> = {
  left: "A player left before the end.",
  timedOut: "The connection was lost.",
  stalled: "A player stopped responding.",
  connectTimeout: "The players could not be reached.",
  incompatible: "The other player has another version of duel.",
  desynced: "The game went out of sync.",
  joinFailed: "It was too late to rejoin the match.",
};

export function explainEnd(reason: SessionInfo["endReason"]): string {
  return endings[reason] ?? "The match could not go on.";
}
