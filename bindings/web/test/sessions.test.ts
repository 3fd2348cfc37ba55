import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import {
  checksumOf,
  type Datagram,
  generateIdentity,
  Playback,
  Replay,
  Session,
  type Step,
  synctest,
} from "rollback-netcode/full";

import { config, Dice, until } from "./support.ts";

// A local match saves only for a recording's checksums.
function recordAndPlay(session: Session, game: Dice) {
  session.record();
  for (let frame = 0; frame < 130; ++frame) session.tick(game);
}

test("a local match is recorded, and its replay plays and seeks to the same states", () => {
  const game = new Dice();
  const session = Session.local({ ...config, inputDelay: 0 }, 2);
  session.record(Uint8Array.of(7));
  const states = [];
  for (let frame = 0; frame < 200; ++frame) {
    session.setInput(1, Uint8Array.of(frame));
    assert.equal(session.tick(game), "advanced");
    states.push([...game.state]);
  }
  const replay = Replay.parse(session.replayFile());
  assert.deepEqual(
    [replay.info.contentId, [...replay.info.metadata], replay.info.condition],
    ["dice", [7], "complete"],
  );

  const again = new Dice();
  const playback = Playback.start(config, 2, replay);
  playback.seek(150);
  playback.tick(again);
  assert.deepEqual([...again.state], states[149]);
  assert.throws(() => Playback.start({ ...config, contentId: "chess" }, 2, replay), {
    code: "wrongGame",
  });
  assert.throws(() => Replay.parse(new Uint8Array(40)), { code: "notAReplay" });
});

test("two sessions on a transport of the game's own roll back and agree", async () => {
  const inboxes: Datagram[][] = [[], []];
  const closed: number[] = [];
  const games = [new Dice(), new Dice()];
  const sessions = [0, 1].map((slot) =>
    Session.connect(
      { ...config, inputDelay: 0 },
      [0, 1].map((other) =>
        other === slot ? { kind: "local" } : { kind: "remote", address: `id:${other}` },
      ),
      {
        send: (_to, bytes) => inboxes[1 - slot].push({ from: `id:${slot}`, bytes }),
        receive: () => inboxes[slot].shift(),
        close: () => closed.push(slot),
      },
    ),
  );
  await until(() =>
    sessions
      .map((session, slot) => {
        session.setInput(slot, Uint8Array.of(session.info.currentFrame));
        if (session.info.confirmedFrame === 30) session.finishAfter(70);
        return session.tick(games[slot]);
      })
      .every((status) => status === "ended"),
  );
  assert.deepEqual(games[0].state, games[1].state);
  assert.equal(sessions[0].info.endReason, "finished");
  assert.ok(sessions[0].stats.rollbacks > 0);
  assert.match(
    sessions[0].events().find(({ kind }) => kind === "connected")?.text ?? "",
    /Player 2/,
  );
  sessions[1].close();
  assert.deepEqual(closed, [1]);
});

test("the synctest passes a sound game, and reports one that forgets part of its state", () => {
  synctest(config, { createGame: () => new Dice(), frames: 100 });
  class Leaky extends Dice {
    unsaved = 0;
    override advance(step: Step) {
      super.advance(step);
      this.state[1] += ++this.unsaved;
    }
  }
  assert.throws(
    () => synctest(config, { createGame: () => new Leaky(), frames: 100 }),
    /byte 4 was/,
  );
});

test("the synctest reports bytes that save() leaves unwritten", () => {
  const createGame = () => ({ save: () => 8, load: () => undefined, advance: () => undefined });
  assert.throws(() => synctest(config, { createGame, frames: 10 }), /save\(\)/);
});

test("a game's bytes are its own, to keep or to view, even while the module's memory grows", () => {
  const kept: Uint8Array[] = [];
  const createGame = (state: DataView = new DataView(new ArrayBuffer(8))) => ({
    save(buffer: Uint8Array) {
      assert.deepEqual([buffer.byteOffset, buffer.buffer.byteLength], [0, 8]);
      if (kept.length === 3) checksumOf(new Uint8Array(40_000_000));
      new DataView(buffer.buffer).setBigUint64(0, state.getBigUint64(0));
      return 8;
    },
    load: (saved: Uint8Array) => (state = new DataView(saved.buffer)),
    advance({ frame, inputs }: Step) {
      assert.equal(state.getUint32(0), frame);
      state.setUint32(0, frame + 1);
      kept.push(inputs[0]);
    },
  });
  const constrainInput = (input: Uint8Array) => new Uint8Array(input.buffer).fill(1);
  synctest(config, { createGame, constrainInput, frames: 20, warmUpFrames: 0 });
  assert.ok(kept.some((input) => input[0] === 1));
  assert.ok(kept.every((input) => input.length === 1));
});

test("an exception in a transport's close comes out of that call, and no other", () => {
  const close = () => assert.fail("the transport's own");
  const session = Session.connect(
    config,
    [{ kind: "local" }, { kind: "remote", address: "id:1" }],
    {
      send: () => undefined,
      receive: () => undefined,
      close,
    },
  );
  assert.throws(() => session.close(), /the transport's own/);
  assert.ok(session.closed);
  Session.local(config, 1).close();
});

test("an exception in the game comes out of tick, and ends the session", () => {
  for (const method of ["save", "advance"]) {
    const session = Session.local(config, 1);
    const game = Object.assign(new Dice(), {
      [method]: () => {
        throw new RangeError("the game's own");
      },
    });
    assert.throws(() => recordAndPlay(session, game), RangeError);
    assert.equal(session.tick(new Dice()), "ended");
  }
});

test("misuse is an error that names the cause", () => {
  const refuses = (settings: object, cause: RegExp) =>
    assert.throws(() => Session.local({ ...config, ...settings }, 2), cause);
  refuses({ inputDelay: 2.5 }, /inputDelay cannot be 2.5/);
  refuses({ inputDelay: 31 }, /input_delay/);
  refuses({ inputdelay: 2 }, /no setting "inputdelay"/);
  refuses({ onDisconnect: "go on" }, /halt, continueWithout/);
  refuses({ neutralInput: new Uint8Array(2) }, /neutralInput/);
  refuses({ neutralInput: Uint16Array.of(300) }, /neutralInput/);

  const session = Session.local(config, 2);
  assert.throws(() => session.setInput(0, new Uint8Array(2)), { code: "invalidArgument" });
  assert.throws(() => session.setInput(0, [1] as never), /Uint8Array/);
  for (const player of [undefined, 0.5, "left"] as never[]) {
    assert.throws(() => session.setInput(player, Uint8Array.of(1)), /player must be a whole/);
  }
  assert.throws(() => session.finishAfter(NaN), /frame must be a whole/);
  assert.throws(() => session.replayFile(), /call record\(\)/);
  assert.throws(
    () => session.tick(Object.assign(new Dice(), { advance: () => session.close() })),
    /within a tick/,
  );
  session.close();
  session.close();
  assert.throws(() => session.tick(new Dice()), /closed/);
  assert.throws(
    () =>
      recordAndPlay(Session.local(config, 1), Object.assign(new Dice(), { save: () => undefined })),
    /must return/,
  );
});

test("checksums are XXH3-128, and identities differ from run to run", () => {
  assert.equal(checksumOf(new Uint8Array()), "99aa06d3014798d86001c324468d497f");
  const script = `import * as r from "rollback-netcode"; await r.init(); console.log(r.generateIdentity())`;
  const fresh = () =>
    execFileSync(process.execPath, ["--input-type=module", "-e", script], {
      cwd: import.meta.dirname,
    }).toString();
  assert.equal(new Set([fresh(), fresh(), generateIdentity()]).size, 3);
});
