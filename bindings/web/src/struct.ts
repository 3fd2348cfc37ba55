// C structs as plain objects, by the layouts in generated/c.ts.

import { bytesAt, check, nameOf, RollbackError, scoped, text, textFrom, wasm } from "./native.js";

type Scalar = "i32" | "u32" | "f64" | "flag" | "u64" | "count" | "time";
type Kind = Scalar | "counts" | "text" | "address" | "checksum" | Record<string, number>;
type Field = [offset: number, kind: Kind, size: number];

export interface Struct<T> {
  size: number;
  fields: Record<keyof T, Field>;
}

export const addressSize = 32;
const idKind = 1;
const longestTime = 2n ** 63n - 1n;

let view = new DataView<ArrayBufferLike>(new ArrayBuffer(0));

export function memory(): DataView {
  if (view.buffer !== wasm().HEAPU8.buffer) {
    view = new DataView(wasm().HEAPU8.buffer);
  }
  return view;
}

/** An empty text stands for no address. */
export function readAddress(at: number): string {
  const kind = memory().getUint16(at, true);
  if (kind === idKind) {
    return `id:${memory()
      .getBigUint64(at + 8, true)
      .toString()}`;
  }
  return kind === 0 ? "" : textFrom((out, size) => wasm()._rollback_address_to_text(at, out, size));
}

export function writeAddress(at: number, address: string): number {
  if (typeof address !== "string") {
    throw new RollbackError(
      "invalidArgument",
      "an address must be a string, such as a member's `address`",
    );
  }
  bytesAt(at, addressSize).fill(0);
  if (address !== "") {
    scoped(() => check(wasm()._rollback_address_parse(text(address), at)));
  }
  return at;
}

/** Within scoped(). */
export function addresses(list: readonly string[]): number {
  if (list.length > 64) {
    throw new RollbackError("invalidArgument", `${String(list.length)} addresses are too many`);
  }
  const at = wasm().stackAlloc(addressSize * list.length);
  list.forEach((address, index) => writeAddress(at + addressSize * index, address));
  return at;
}

function readField(at: number, kind: Kind, size: number): unknown {
  switch (kind) {
    case "i32":
      return memory().getInt32(at, true);
    case "u32":
      return memory().getUint32(at, true);
    case "f64":
      return memory().getFloat64(at, true);
    case "flag":
      return memory().getInt32(at, true) !== 0;
    case "u64":
      return memory().getBigUint64(at, true);
    case "count":
      return Number(memory().getBigUint64(at, true));
    case "time":
      return Number(memory().getBigInt64(at, true)) / 1e6;
    case "counts":
      return Array.from({ length: size / 8 }, (_, index) => readField(at + 8 * index, "count", 8));
    case "text":
      return wasm().UTF8ToString(at, size);
    case "address":
      return readAddress(at);
    case "checksum":
      return textFrom((out, capacity) => wasm()._rollback_checksum_to_text(at, out, capacity));
    default:
      return nameOf(kind, memory().getInt32(at, true));
  }
}

// False if the value does not suit the field. JavaScript would wrap or round it in silence.
function writeField(at: number, kind: Kind, value: unknown): boolean {
  const whole =
    typeof kind === "object" ? kind[String(value)] : kind === "flag" ? Number(value) : value;
  if (kind === "address" && typeof value === "string") {
    writeAddress(at, value);
  } else if (kind === "u64") {
    if (typeof value !== "bigint" || value !== BigInt.asUintN(64, value)) return false;
    memory().setBigUint64(at, value, true);
  } else if (typeof whole !== "number" || Number.isNaN(whole)) {
    return false;
  } else if (kind === "f64") {
    memory().setFloat64(at, whole, true);
  } else if (kind === "time") {
    if (whole < 0) return false;
    memory().setBigInt64(at, whole > 9e12 ? longestTime : BigInt(Math.round(whole * 1e6)), true);
  } else {
    if (whole !== (kind === "u32" ? whole >>> 0 : whole | 0)) return false;
    memory().setInt32(at, whole, true);
  }
  return true;
}

export function read<T>({ fields }: Struct<T>, at: number): T {
  const result: Partial<Record<keyof T, unknown>> = {};
  for (const name in fields) {
    const [offset, kind, size] = fields[name];
    result[name] = readField(at + offset, kind, size);
  }
  return result as T;
}

export function write<T>({ fields }: Struct<T>, at: number, values: Partial<T>): number {
  for (const [name, value] of Object.entries(values)) {
    if (!Object.hasOwn(fields, name)) {
      throw new RollbackError("invalidConfig", `there is no setting "${name}"`);
    }
    const [offset, kind] = fields[name as keyof T];
    if (value !== undefined && !writeField(at + offset, kind, value)) {
      const shown = value && typeof value === "object" ? "an object" : (value as string);
      const choices = typeof kind === "object" ? `; it takes ${Object.keys(kind).join(", ")}` : "";
      throw new RollbackError("invalidConfig", `${name} cannot be ${shown}${choices}`);
    }
  }
  return at;
}

/** Within scoped(): a struct of zeros or of its defaults, and then of `values`. */
export function make<T>(
  struct: Struct<T>,
  values: Partial<T> = {},
  defaults?: (at: number, size: number) => number,
): number {
  const at = wasm().stackAlloc(struct.size);
  bytesAt(at, struct.size).fill(0);
  memory().setUint32(at, struct.size, true);
  if (defaults !== undefined) {
    check(defaults(at, struct.size));
  }
  return write(struct, at, values);
}

/** For a call that fills a struct, or has nothing to give. */
export function optional<T>(struct: Struct<T>, call: (out: number) => number): T | undefined {
  return scoped(() => {
    const out = make(struct);
    return check(call(out)) ? read(struct, out) : undefined;
  });
}

/** For a call that always fills it. */
export function filled<T>(struct: Struct<T>, call: (out: number) => number): T {
  return optional(struct, call) as T;
}
