import { loadOnce } from "./native.js";
import load from "./rollback.js";

export * from "./api.js";

/** Loads the library. Await it once, before any other call. `url` replaces that of rollback.wasm. */
export function init(url: string | URL = new URL("rollback.wasm", import.meta.url)): Promise<void> {
  return loadOnce(load, url);
}
