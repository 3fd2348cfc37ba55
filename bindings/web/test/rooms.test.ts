import assert from "node:assert/strict";
import { test } from "node:test";

import {
  generateIdentity,
  publicKeyOf,
  Replay,
  Room,
  type RoomOptions,
  verifyReplay,
  Witness,
} from "rollback-netcode/full";

import { config, Dice, lobby, startRelay, until } from "./support.ts";

test("two players sign a match through the relay, and a third watches", async (t) => {
  const { poll, settle } = lobby(t);
  const relays = [await startRelay(t)];
  const identities = [generateIdentity(), generateIdentity()];
  const host = await settle(Room.host({ relays, maxMembers: 3, identity: identities[0] }));
  const guest = await settle(Room.join(` "${host.invite}"\n`, { relays, identity: identities[1] }));
  const rooms = [host, guest, await settle(Room.join(`http://site/#${host.invite}`, { relays }))];

  for (const channel of [3, undefined] as never[]) {
    assert.throws(() => guest.send(host.address, channel, Uint8Array.of(0x70, 1)), /channel/);
  }
  assert.throws(() => host.startMatch(host.members as never), /address must be a string/);
  guest.send(host.address, 1, Uint8Array.of(4, 2));
  const message = await until(() => (poll(), host.messages()[0]));
  assert.deepEqual([message.from, message.channel, [...message.bytes]], [guest.address, 1, [4, 2]]);

  host.startMatch([host.address, guest.address], Uint8Array.of(9));
  const matches = [];
  for (const room of rooms) matches.push(await until(() => (poll(), room.nextMatch())));
  assert.deepEqual(
    matches.map((match) => [match.localPlayer, match.settings[0], match.seed]),
    [0, 1, -1].map((slot) => [slot, 9, matches[0].seed]),
  );

  const keys = identities.map(publicKeyOf);
  const games = rooms.map(() => new Dice());
  const sessions = rooms.map((room) => room.play(config));
  const witnesses = [0, 1].map((slot) =>
    Witness.start(rooms[slot], games[slot], {
      channel: 2,
      matchId: 77n,
      matchSeed: matches[0].seed,
      keys,
    }),
  );
  const last = [-1, -1];
  await until(() =>
    sessions
      .map((session, slot) => {
        if (session.info.endReason !== "none") return (session.poll(), true);
        if (slot < 2) session.setInput(slot, Uint8Array.of(session.info.currentFrame >> 2));
        if (slot < 2 && session.info.confirmedFrame > 30 && last[slot] < 0)
          last[slot] = session.finishAfter(100);
        if (session.ticksDue() > 0 && session.tick(games[slot]) === "ended")
          witnesses[slot]?.signEnd(games[slot], last[slot]);
        return false;
      })
      .every((ended, slot) => ended && !witnesses[slot]?.awaitsOthers),
  );
  assert.deepEqual(games[1].state, games[0].state);
  assert.deepEqual(games[2].state, games[0].state);

  const replay = Replay.parse(sessions[1].replayFile());
  const judged = new Dice();
  const verdict = verifyReplay(replay, { keys, matchId: 77n, game: { config, game: judged } });
  assert.deepEqual([verdict.finished, verdict.findings, judged.state], [true, [], games[0].state]);
  assert.equal(verifyReplay(replay, { keys, matchId: 78n }).findings[0].kind, "otherMatch");
});

test("a guest is told why it cannot enter, and inherits a room whose host closes", async (t) => {
  const { poll, settle } = lobby(t);
  const options: RoomOptions = { relays: [await startRelay(t)], build: "1.0" };
  const host = await settle(Room.host({ ...options, outlivesHost: true }));
  const { invite } = host;
  assert.throws(() => Room.join(invite.slice(0, 80), options), /wrong length/);
  assert.equal(
    (await settle(Room.join(invite, { ...options, build: "2.0" }))).error?.code,
    "otherVersion",
  );
  assert.match(host.nextRefusal() ?? "", /2\.0/);
  const guest = await settle(Room.join(invite, options));
  assert.equal((await settle(Room.join(invite, options))).error?.code, "roomFull");
  host.close();
  await until(() => (poll(), guest.isHost));
  assert.ok((await settle(Room.join(invite, options))).entered);
});

test("a relay that cannot be reached is named", async (t) => {
  const relay = await startRelay(t);
  // It has no TLS, so no connection opens.
  const relays = [{ ...relay, url: relay.url.replace("ws:", "wss:") }];
  const room = await lobby(t).settle(Room.host({ relays, timeoutMs: 2000 }));
  assert.match(room.error?.message ?? "", /wss:\/\/127\.0\.0\.1:\d+ cannot be reached/);
});

test("a mistake in the list of relays is named", async (t) => {
  const relay = { url: "ws://127.0.0.1:7501", address: "127.0.0.1:7500" };
  const refuses = (relays: unknown, message: RegExp) =>
    assert.throws(() => Room.host({ relays } as never), { code: "invalidConfig", message });
  for (const relays of [undefined, [], relay]) refuses(relays, /must be a list/);
  for (const url of [undefined, "127.0.0.1:7501", "ws//localhost", "ws://"]) {
    refuses([{ ...relay, url }], /url must be/);
  }
  for (const address of [undefined, "localhost:7500"]) {
    refuses([{ ...relay, address }], /address must be an IP address/);
  }
  const relays = [{ ...relay, url: "ws://127.0.0.1:99999" }];
  const room = await lobby(t).settle(Room.host({ relays, timeoutMs: 2000 }));
  assert.match(room.error?.message ?? "", /99999 cannot be used/);
});

test("an invite cannot send a guest to a relay that the game does not list", async (t) => {
  const { settle } = lobby(t);
  const [theirs, ...ours] = [await startRelay(t), await startRelay(t), await startRelay(t)];
  const { invite } = await settle(Room.host({ relays: [theirs] }));
  assert.throws(() => Room.join(invite, { relays: ours }), /which this game does not use/);
  // A game's only relay may have another address in the invite, so the guest looks there.
  const guest = await settle(Room.join(invite, { relays: ours.slice(1), timeoutMs: 2000 }));
  assert.equal(guest.error?.code, "noSuchRoom");
});
