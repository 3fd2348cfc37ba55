// What a real browser will not do on demand. guide.test.ts has real WebRTC.

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";

import { Room } from "rollback-netcode/full";

import { lobby, startRelay, until } from "./support.ts";

/** Node has no WebRTC. These connections find each other by the number in their description. */
function pretendWebRtc(t: TestContext, { most = Infinity } = {}) {
  const connections: Connection[] = [];
  class Connection {
    other?: Connection;
    candidatesTaken = 0;
    localDescription?: object;
    onnegotiationneeded?: () => void;
    onicecandidate?: (event: object) => void;
    channel = {
      readyState: "open",
      bufferedAmount: 0,
      onmessage: undefined as ((event: object) => void) | undefined,
      send: (bytes: Uint8Array) => this.other?.channel.onmessage?.({ data: bytes.buffer }),
    };

    constructor() {
      if (connections.length >= most) throw new Error("too many connections");
      connections.push(this);
    }

    createDataChannel() {
      setImmediate(() => this.onnegotiationneeded?.());
      return this.channel;
    }

    setLocalDescription() {
      const type = this.other ? "answer" : "offer";
      this.localDescription = { type, sdp: connections.indexOf(this) };
    }

    setRemoteDescription({ sdp }: { sdp: number }) {
      this.other = connections[sdp];
    }

    addIceCandidate() {
      ++this.candidatesTaken;
    }

    close() {
      this.other = undefined;
    }
  }
  Object.assign(globalThis, { RTCPeerConnection: Connection });
  t.after(() => Reflect.deleteProperty(globalThis, "RTCPeerConnection"));
  return connections;
}

test("a member that floods its data channel does not crowd out another", async (t) => {
  const connections = pretendWebRtc(t);
  const { poll, settle } = lobby(t);
  const options = { relays: [await startRelay(t)], webrtc: {} };
  const host = await settle(Room.host({ ...options, maxMembers: 3 }));
  await settle(Room.join(host.invite, options));
  await until(() => (poll(), host.members[1]?.direct));
  const flooded = connections.filter(({ other }) => other);
  const guest = await settle(Room.join(host.invite, options));
  await until(() => (poll(), guest.members[0].direct && host.members[2]?.direct));

  guest.send(host.address, 0, Uint8Array.of(7), "unreliable");
  guest.poll();
  for (const { channel } of flooded) {
    for (let count = 0; count < 2000; ++count) channel.send(new Uint8Array(40));
  }
  host.poll();
  assert.deepEqual(
    host.messages().map(({ from, bytes }) => [from, ...bytes]),
    [[guest.address, 7]],
  );
});

test("a page takes 128 signals from a member, and no more", async (t) => {
  const connections = pretendWebRtc(t);
  const { poll, settle } = lobby(t);
  const options = { relays: [await startRelay(t)], webrtc: {} };
  const host = await settle(Room.host(options));
  await settle(Room.join(host.invite, options));
  await until(() => (poll(), host.members[1]?.direct));

  const [talker, listener] = connections.filter(({ other }) => other);
  let pollsSince = 0;
  for (let count = 0; count < 200; ++count) talker.onicecandidate?.({ candidate: {} });
  await until(() => (poll(), listener.candidatesTaken >= 127 && ++pollsSince > 300));
  assert.equal(listener.candidatesTaken, 127); // The description was the first.
});

test("a browser that makes no more connections leaves the room on the relay", async (t) => {
  pretendWebRtc(t, { most: 2 }); // Each room makes one to check its settings.
  const { poll, settle } = lobby(t);
  const options = { relays: [await startRelay(t)], webrtc: {} };
  const host = await settle(Room.host(options));
  const guest = await settle(Room.join(host.invite, options));
  guest.send(host.address, 0, Uint8Array.of(7));
  await until(() => (poll(), host.messages()[0]));
  assert.equal(host.members[1].direct, false);
});
