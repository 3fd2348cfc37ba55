// The WebAssembly module: loading it, calling it, and being called by it.

import * as c from "./generated/c.js";

interface Module extends c.Functions {
  HEAPU8: Uint8Array;
  _malloc: (size: number) => number;
  _free: (pointer: number) => void;
  addFunction: (callback: (...values: number[]) => unknown, signature: string) => number;
  stackAlloc: (size: number) => number;
  stackSave: () => number;
  stackRestore: (top: number) => void;
  stringToUTF8OnStack: (text: string) => number;
  UTF8ToString: (pointer: number, limit?: number) => string;
}

export type ErrorCode = c.ErrorName;

/** A failure of the library. Its message is a sentence that names the cause. */
export class RollbackError extends Error {
  override readonly name = "RollbackError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

let module: Module | undefined;
let loading: Promise<void> | undefined;

/** @internal Emscripten's. */
export type Loader = (options: { locateFile: () => string }) => Promise<unknown>;

/** @internal */
export function loadOnce(load: Loader, url: string | URL): Promise<void> {
  loading ??= load({ locateFile: () => url.toString() }).then(
    (loaded) => {
      module = loaded as Module;
    },
    (cause: unknown) => {
      loading = undefined;
      throw new RollbackError("systemError", `cannot load ${url.toString()}: ${String(cause)}`);
    },
  );
  return loading;
}

/** @internal */
export function wasm(): Module {
  if (module === undefined) {
    throw new RollbackError("invalidState", "the library is not loaded; await init() first");
  }
  return module;
}

/** @internal */
export function needFullModule(): void {
  if (!Object.keys(wasm()).some((name) => name.includes("witness"))) {
    throw new RollbackError(
      "invalidState",
      'this needs the init() of "rollback-netcode/full" to be the first',
    );
  }
}

/** @internal */
export function nameOf<Name extends string>(table: Record<Name, number>, value: number): Name {
  return (
    (Object.keys(table) as Name[]).find((name) => table[name] === value) ?? (String(value) as Name)
  );
}

// An exception must not unwind through the library, so it waits here until the call has returned.
let thrown: { error: unknown } | undefined;

/** @internal */
export function hasThrown(): boolean {
  return thrown !== undefined;
}

/** @internal False if the call had nothing to give. */
export function check(result: number): boolean {
  if (thrown !== undefined) {
    const { error } = thrown;
    thrown = undefined;
    throw error;
  }
  if (result < 0) throw lastError(result);
  return result === 0;
}

/** @internal */
export function lastError(result: number): RollbackError {
  const message = wasm().UTF8ToString(wasm()._rollback_last_error());
  return new RollbackError(nameOf(c.ErrorValues, result), message);
}

/** @internal What `work` puts on the module's stack lives until it returns. */
export function scoped<T>(work: () => T): T {
  const top = wasm().stackSave();
  try {
    return work();
  } finally {
    wasm().stackRestore(top);
  }
}

/** @internal The view lives until the module next allocates. */
export function bytesAt(pointer: number, size: number): Uint8Array {
  return wasm().HEAPU8.subarray(pointer, pointer + size);
}

/** @internal */
export function withBytes<T>(bytes: Uint8Array, work: (pointer: number) => T): T {
  if (!(bytes instanceof Uint8Array)) {
    throw new RollbackError("invalidArgument", "bytes must be a Uint8Array");
  }
  const pointer = wasm()._malloc(bytes.length + 1);
  if (pointer === 0) {
    throw new RollbackError("outOfMemory", `no memory for ${String(bytes.length)} bytes`);
  }
  try {
    wasm().HEAPU8.set(bytes, pointer);
    return work(pointer);
  } finally {
    wasm()._free(pointer);
  }
}

/** @internal WebAssembly would take anything else for 0, or round it. */
export function whole(name: string, value: number): number {
  if (value !== (value | 0)) {
    throw new RollbackError(
      "invalidArgument",
      `${name} must be a whole number, not ${typeof value === "number" ? String(value) : JSON.stringify(value)}`,
    );
  }
  return value;
}

/** @internal Within scoped(). */
export function text(value: string | undefined): number {
  if (value !== undefined && (typeof value !== "string" || value.length > 8192)) {
    throw new RollbackError("invalidArgument", "a text must be a string of up to 8,192 characters");
  }
  return value === undefined ? 0 : wasm().stringToUTF8OnStack(value);
}

/** @internal For a call that writes a text. */
export function textFrom(call: (buffer: number, capacity: number) => number): string {
  return scoped(() => {
    const capacity = 1024;
    const buffer = wasm().stackAlloc(capacity);
    check(call(buffer, capacity));
    return wasm().UTF8ToString(buffer);
  });
}

/** @internal For a call that writes a number or a handle. */
export function numberFrom(call: (out: number) => number): number | undefined {
  return scoped(() => {
    const out = wasm().stackAlloc(4);
    return check(call(out)) ? new DataView(wasm().HEAPU8.buffer).getInt32(out, true) : undefined;
  });
}

/** @internal Gives objects to C as numbers, and makes the callbacks that get them back. */
export class Registry<T> {
  readonly #objects = new Map<number, T>();
  #lastId = 0;

  add(object: T): number {
    this.#objects.set(++this.#lastId, object);
    return this.#lastId;
  }

  remove(id: number): void {
    this.#objects.delete(id);
  }

  /** The result is made on its first call. After an exception, C gets `failed`. */
  callback(
    signature: string,
    method: (object: T, ...values: number[]) => unknown,
    failed = 0,
  ): () => number {
    return this.#guarded(signature, failed, (id, ...values) =>
      method(this.#objects.get(id) as T, ...values),
    );
  }

  /** The callback by which C gives an object up. */
  releaser(last: (object: T) => void): () => number {
    return this.#guarded("vi", 0, (id) => {
      const object = this.#objects.get(id) as T;
      this.remove(id);
      last(object);
    });
  }

  #guarded(
    signature: string,
    failed: number,
    body: (...values: number[]) => unknown,
  ): () => number {
    let pointer: number | undefined;
    const call = (...values: number[]): unknown => {
      try {
        return body(...values);
      } catch (error) {
        thrown ??= { error };
        return failed;
      }
    };
    return () => (pointer ??= wasm().addFunction(call, signature));
  }
}

/** Something of the library's that must be closed. */
export abstract class Resource {
  #pointer: number;

  /** @internal */
  constructor(pointer: number | undefined) {
    this.#pointer = pointer ?? 0;
  }

  /** @internal */
  get pointer(): number {
    if (this.#pointer === 0) {
      throw new RollbackError("invalidState", "this object has been closed");
    }
    return this.#pointer;
  }

  get closed(): boolean {
    return this.#pointer === 0;
  }

  /** Frees it. A second call does nothing. */
  close(): void {
    if (this.#pointer !== 0) {
      this.destroy(this.#pointer);
      this.#pointer = 0;
      check(0); // A transport may have thrown.
    }
  }

  /** @internal */
  protected abstract destroy(pointer: number): void;
}
