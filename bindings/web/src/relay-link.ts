import { RollbackError, scoped } from "./native.js";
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
  failure?: string;
  held?: Uint8Array<ArrayBuffer>; // The newest datagram, while it connects.
}

function badRelays(message: string): RollbackError {
  return new RollbackError("invalidConfig", message);
}

// As the library will spell it.
function checkedAddress(address: string): string {
  try {
    if (address) return scoped(() => readAddress(addresses([address])));
  } catch (error) {
    if (error instanceof RollbackError && error.code === "invalidState") throw error;
  }
  throw badRelays(
    `a relay's address must be an IP address and a UDP port, as in "127.0.0.1:7500", not ${JSON.stringify(address)}`,
  );
}

/** @internal Reaches relays by WebSocket. To a relay, a new connection is a change of address. */
export class RelayLink implements Transport {
  readonly #inbox = new Inbox();
  readonly #connections = new Map<string, Connection>();

  constructor(relays: readonly Relay[]) {
    const given: unknown = relays;
    if (!Array.isArray(given) || given.length === 0) {
      throw badRelays("relays must be a list of at least one { url, address }");
    }
    for (const { url, address } of relays) {
      // A browser would take "127.0.0.1:7501" for a path on the page's own site.
      if (!/^\s*wss?:\/\/\S/i.test(url)) {
        throw badRelays(
          `a relay's url must be as in "ws://127.0.0.1:7501" or "wss://game.example/relay", not ${JSON.stringify(url)}`,
        );
      }
      this.#connections.set(checkedAddress(address), { url, retryAt: 0 });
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
    return this.#connections.get(to)?.failure;
  }

  close(): void {
    for (const { socket } of this.#connections.values()) socket?.close();
  }

  #connect(address: string, connection: Connection): void {
    connection.retryAt = performance.now() + retryMs;
    let socket: WebSocket;
    try {
      socket = new WebSocket(connection.url, "rollback-relay");
    } catch (error) {
      // As for ws:// from a page on HTTPS. It must not end a match that has another relay.
      connection.failure = `${connection.url} cannot be used: ${String(error)}`;
      return;
    }
    connection.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      connection.failure = undefined;
      if (connection.held !== undefined) socket.send(connection.held);
    };
    socket.onmessage = ({ data }) => {
      this.#inbox.push(address, data);
    };
    socket.onerror = socket.onclose = () => {
      if (connection.socket === socket) {
        connection.socket = undefined;
        connection.failure = `${connection.url} cannot be reached, or does not allow this page's origin`;
      }
    };
  }
}
