// Sockets of the library's that JavaScript carries.

import * as c from "./generated/c.js";
import { bytesAt, numberFrom, Registry, scoped, wasm } from "./native.js";
import { make, readAddress, writeAddress } from "./struct.js";

export interface Datagram {
  /** "id:42", or an IP address and port. */
  from: string;
  bytes: Uint8Array;
}

/** Moves whole datagrams. Loss, duplication and reordering are all tolerated. */
export interface Transport {
  send(to: string, bytes: Uint8Array<ArrayBuffer>): void;
  receive(): Datagram | undefined;

  /** Why datagrams to `to` do not leave this machine, if that is so. */
  failure?(to: string): string | undefined;

  /** Is called once nothing uses it any more. */
  close?(): void;
}

/** @internal A transport that finds its own way to a peer, once the two have swapped some texts. */
export interface DirectPaths extends Transport {
  openPath(own: string, peer: string): void;
  closePath(peer: string): void;
  nextSignal(peer: string): string | undefined;
  takeSignal(peer: string, signal: string): void;
}

/** @internal Datagrams that wait for the next poll. A flood pushes out the oldest. */
export class Inbox {
  readonly #waiting: Datagram[] = [];

  push(from: string, data: unknown): void {
    if (data instanceof ArrayBuffer && data.byteLength <= 1200) {
      if (this.#waiting.push({ from, bytes: new Uint8Array(data) }) > 1024) this.#waiting.shift();
    }
  }

  take(): Datagram | undefined {
    return this.#waiting.shift();
  }
}

const longestText = 8192;
let textBuffer: number | undefined;

// It lives until the next call.
function lend(text: string | undefined): number {
  const bytes = new TextEncoder().encode(text);
  if (bytes.length === 0 || bytes.length > longestText) return 0;
  textBuffer ??= wasm()._malloc(longestText + 1);
  wasm().HEAPU8.set([...bytes, 0], textBuffer);
  return textBuffer;
}

const transports = new Registry<Transport & Partial<DirectPaths>>();
const callbacks = {
  sendTo: transports.callback("viiii", (transport, to, bytes, size) => {
    transport.send(readAddress(to), bytesAt(bytes, size).slice());
  }),
  receive: transports.callback(
    "iiiii",
    (transport, from, buffer, capacity) => {
      const datagram = transport.receive();
      if (!datagram) return -1;
      writeAddress(from, datagram.from);
      wasm().HEAPU8.set(datagram.bytes.subarray(0, capacity), buffer);
      return datagram.bytes.length;
    },
    -1,
  ),
  getSendFailure: transports.callback("iii", (transport, to) =>
    lend(transport.failure?.(readAddress(to))),
  ),
  release: transports.releaser((transport) => transport.close?.()),
  openPath: transports.callback("iiii", (paths, own, peer) => {
    paths.openPath?.(readAddress(own), readAddress(peer));
    return 0;
  }),
  closePath: transports.callback("vii", (paths, peer) => paths.closePath?.(readAddress(peer))),
  nextSignal: transports.callback("iii", (paths, peer) =>
    lend(paths.nextSignal?.(readAddress(peer))),
  ),
  takeSignal: transports.callback("viiii", (paths, peer, signal, size) =>
    paths.takeSignal?.(readAddress(peer), wasm().UTF8ToString(signal, size)),
  ),
};

/** @internal The socket lives on for as long as something that `work` made uses it. */
export function withSocket<T>(transport: Transport | undefined, work: (socket: number) => T): T {
  if (transport === undefined) return work(0);
  const user = transports.add(transport);
  const pointers = Object.fromEntries(
    Object.entries(callbacks).map(([name, get]) => [name, get()]),
  );
  const socket = scoped(() =>
    numberFrom((out) =>
      wasm()._rollback_socket_create(make(c.Transport, { user, ...pointers }), out),
    ),
  );
  try {
    return work(socket ?? 0);
  } finally {
    wasm()._rollback_socket_destroy(socket ?? 0);
  }
}
