export { checksumOf, type Config, type Game, type InputStatus, type Step } from "./game.js";
export { generateIdentity, publicKeyOf, tabIdentity } from "./identity.js";
export { runLoop } from "./loop.js";
export { type ErrorCode, RollbackError } from "./native.js";
export type { Relay } from "./relay-link.js";
export {
  type Delivery,
  type LinkStats,
  type Match,
  type Member,
  type Message,
  Room,
  type RoomOptions,
} from "./room.js";
export {
  type PeerStats,
  type Player,
  type Progress,
  Session,
  type SessionEvent,
  type SessionInfo,
  type SessionStats,
  type TickStatus,
} from "./session.js";
export type { Datagram, Transport } from "./transport.js";
