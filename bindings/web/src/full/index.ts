// All of the package, and what most pages need not download: playback, the synctest and
// signed records.

import { loadOnce } from "../native.js";
import load from "./rollback.js";

export * from "../api.js";
export { Playback, Replay, type ReplayInfo } from "./replay.js";
export { synctest, type SynctestPlan } from "./synctest.js";
export { type Finding, type Verdict, type VerifyOptions, verifyReplay } from "./verify.js";
export { type SigningTerms, Witness } from "./witness.js";

/** Loads the library. Await it once, before any other call. `url` replaces that of rollback.wasm. */
export function init(url: string | URL = new URL("rollback.wasm", import.meta.url)): Promise<void> {
  return loadOnce(load, url);
}
