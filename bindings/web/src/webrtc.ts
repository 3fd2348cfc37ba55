import { type Datagram, type DirectPaths, Inbox } from "./transport.js";

const mostBufferedBytes = 16384;
const mostSignalsFromPeer = 128;
const mostRestarts = 3;

interface Signal {
  description?: RTCSessionDescriptionInit;
  candidate?: RTCIceCandidateInit;
}

// One peer connection. The room tests it, and uses it only while it works.
class Path {
  readonly connection: RTCPeerConnection;
  readonly channel: RTCDataChannel;
  readonly signals: string[] = [];
  readonly inbox = new Inbox();
  readonly #offers: boolean;
  #signalsTaken = 0;
  #restarts = 0;

  constructor(settings: RTCConfiguration, offers: boolean) {
    this.#offers = offers;
    this.connection = new RTCPeerConnection(settings);
    this.channel = this.connection.createDataChannel("rollback", {
      negotiated: true,
      id: 0,
      ordered: false,
      maxRetransmits: 0,
    });
    this.channel.binaryType = "arraybuffer";
    this.connection.onicecandidate = ({ candidate }) => {
      if (candidate !== null) this.signals.push(JSON.stringify({ candidate }));
    };
    if (offers) {
      this.connection.onnegotiationneeded = () => void this.#describe().catch(stayOnRelay);
      this.connection.onconnectionstatechange = () => {
        if (this.connection.connectionState === "failed" && this.#restarts++ < mostRestarts) {
          this.connection.restartIce();
        }
      };
    }
  }

  // The text is the peer's, so it may be anything. The browser checks what is in it.
  async take(text: string): Promise<void> {
    if (++this.#signalsTaken > mostSignalsFromPeer) return;
    const { description, candidate } = JSON.parse(text) as Signal;
    if (candidate !== undefined) {
      await this.connection.addIceCandidate(candidate);
    } else if (description?.type === (this.#offers ? "answer" : "offer")) {
      await this.connection.setRemoteDescription(description);
      if (!this.#offers) await this.#describe();
    }
  }

  async #describe(): Promise<void> {
    await this.connection.setLocalDescription();
    this.signals.push(JSON.stringify({ description: this.connection.localDescription }));
  }
}

function stayOnRelay(): void {
  // The peer may be a native game, whose signals are of another kind.
}

/** @internal Unordered, unreliable data channels to the other members of a room. */
export class WebRtcPaths implements DirectPaths {
  readonly #settings: RTCConfiguration;
  readonly #paths = new Map<string, Path>();

  constructor(settings: RTCConfiguration) {
    new RTCPeerConnection(settings).close(); // Bad settings throw now, and not within a tick.
    this.#settings = settings;
  }

  openPath(own: string, peer: string): void {
    try {
      const path = new Path(this.#settings, own < peer);
      path.channel.onmessage = ({ data }) => {
        path.inbox.push(peer, data);
      };
      this.#paths.set(peer, path);
    } catch {
      // A browser makes only so many connections. That is no reason to end a match on the relay.
    }
  }

  closePath(peer: string): void {
    this.#paths.get(peer)?.connection.close();
    this.#paths.delete(peer);
  }

  nextSignal(peer: string): string | undefined {
    return this.#paths.get(peer)?.signals.shift();
  }

  takeSignal(peer: string, signal: string): void {
    this.#paths.get(peer)?.take(signal).catch(stayOnRelay);
  }

  send(to: string, bytes: Uint8Array<ArrayBuffer>): void {
    const channel = this.#paths.get(to)?.channel;
    if (channel?.readyState === "open" && channel.bufferedAmount < mostBufferedBytes) {
      channel.send(bytes);
    }
  }

  // The members take turns, so that one's flood cannot crowd out the others.
  receive(): Datagram | undefined {
    for (const [peer, path] of this.#paths) {
      const datagram = path.inbox.take();
      if (datagram !== undefined) {
        this.#paths.delete(peer);
        this.#paths.set(peer, path);
        return datagram;
      }
    }
    return undefined;
  }
}
