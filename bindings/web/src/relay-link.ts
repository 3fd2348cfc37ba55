import { scoped } from "./native.js";
import { addresses, readAddress } from "./struct.js";
import { type Datagram, Inbox, type Transport } from "./transport.js";

/** One `rollback relay`. */
export interface Relay {
  /** Its WebSocket, as in "wss://game.example/relay". */
  url: string;

  /** Its IP address and UDP port. Invites name the relay by this, and native games go there. */
  address: string;
}

const retryMs = 500;
// More than this is waiting only on a stalled connection, and would be stale when it arrived.
const mostBufferedBytes = 16384;

interface Connection {
  url: string;
  socket?: WebSocket;
  retryAt: number;
  failed: boolean;
  held?: Uint8Array<ArrayBuffer>; // The newest datagram, while it connects.
}

/** @internal Reaches relays by WebSocket. To a relay, a new connection is a change of address. */
export class RelayLink implements Transport {
  readonly #inbox = new Inbox();
  readonly #connections = new Map<string, Connection>();

  constructor(relays: readonly Relay[]) {
    for (const { url, address } of relays) {
      const spelling = scoped(() => readAddress(addresses([address])));
      this.#connections.set(spelling, { url, retryAt: 0, failed: false });
    }
  }

  send(to: string, bytes: Uint8Array<ArrayBuffer>): void {
    const connection = this.#connections.get(to);
    if (connection === undefined) return;
    if (connection.socket === undefined && performance.now() >= connection.retryAt) {
      this.#connect(to, connection);
    }
    if (connection.socket?.readyState !== WebSocket.OPEN) {
      connection.held = bytes;
    } else if (connection.socket.bufferedAmount < mostBufferedBytes) {
      connection.socket.send(bytes);
    }
  }

  receive(): Datagram | undefined {
    return this.#inbox.take();
  }

  failure(to: string): string | undefined {
    const connection = this.#connections.get(to);
    return connection?.failed
      ? `${connection.url} cannot be reached, or does not allow this page's origin`
      : undefined;
  }

  close(): void {
    for (const { socket } of this.#connections.values()) socket?.close();
  }

  #connect(address: string, connection: Connection): void {
    connection.retryAt = performance.now() + retryMs;
    const socket = new WebSocket(connection.url, "rollback-relay");
    connection.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      connection.failed = false;
      if (connection.held !== undefined) socket.send(connection.held);
    };
    socket.onmessage = ({ data }) => {
      this.#inbox.push(address, data);
    };
    socket.onerror = socket.onclose = () => {
      if (connection.socket === socket) {
        connection.socket = undefined;
        connection.failed = true;
      }
    };
  }
}
