// Writes the raw declarations for what src/ uses of the C API, from Clang's own reading of the
// headers: generated/c.ts, the linker's lists of exports, and assertions of each struct's layout.
// usage: node generate.ts

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

interface Declaration {
  kind: string;
  name?: string;
  value?: string;
  text?: string;
  opcode?: string;
  completeDefinition?: boolean;
  type?: { qualType: string };
  inner?: Declaration[];
}

interface Field {
  kind: string;
  type: string;
  size: number;
  alignment: number;
}

const source = join(import.meta.dirname, "../src");
const include = join(import.meta.dirname, "../../../include");

// The C API has no type for these.
const flags =
  /^(connected|detoured|direct|failed|finished|hidden|outlives_host|paused|redundant|relayed_inputs|resimulating|seed_is_fair|speculative|start_live|under_way|accept_given_states|(has|use|find)_\w+)$/;
const identifiers = /(seed|_id|^mismatch_\w+)$/;

function readHeaders(): Declaration[] {
  const flags = ["-fsyntax-only", "-Xclang", "-ast-dump=json", `-I${include}`, "-xc"];
  const json = execFileSync("emcc", [...flags, join(include, "rollback/rollback.h")], {
    maxBuffer: 1 << 28,
  });
  return (JSON.parse(json.toString()) as Declaration).inner ?? [];
}

function children(parent: Declaration, kind: string): Declaration[] {
  return (parent.inner ?? []).filter((child) => child.kind === kind);
}

function textOf(node: Declaration): string {
  return node.text ?? (node.inner ?? []).map(textOf).join("");
}

function valueOf(node: Declaration): number {
  return Number(node.value ?? (node.inner?.[0] && valueOf(node.inner[0])));
}

function camel(name: string): string {
  return name.toLowerCase().replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
}

function pascal(name: string): string {
  return camel(name.replace(/^rollback/i, "").replace(/_$/, ""));
}

const declarations = readHeaders();
const textIn = (folder: string): string =>
  readdirSync(folder)
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
const usedByAll = textIn(source);
const used = usedByAll + textIn(join(source, "full"));
const enums = new Map<string, string>();

// The constants that begin with `prefix`, as a union of strings and a table of their values.
function declareEnum(prefix: string): string {
  const name = pascal(prefix);
  const constants = declarations
    .filter((declaration) => declaration.kind === "EnumDecl")
    .map((group) => children(group, "EnumConstantDecl"))
    .map((group) => group.filter((constant) => constant.name?.startsWith(prefix)))
    .reduce((most, group) => (group.length > most.length ? group : most));
  const rows = constants.map(
    (constant) =>
      `${camel(constant.name?.slice(prefix.length) ?? "")}: ${String(valueOf(constant))}`,
  );
  enums.set(
    name,
    `export const ${name}Values = { ${rows.join(", ")} } as const;\n` +
      `export type ${name}Name = keyof typeof ${name}Values;\n`,
  );
  return name;
}

function describe(name: string, cType: string, comment: string): Field {
  const field = (kind: string, type: string, size: number, alignment = size): Field => ({
    kind: JSON.stringify(kind),
    type,
    size,
    alignment,
  });
  const [, element, length] = /^(\w+) ?\[(\d+)\]$/.exec(cType) ?? [];
  const prefix = /\bROLLBACK_[A-Z_]+_(?=\.\.\.)/.exec(comment)?.[0];
  if (element === "char") return field("text", "string", Number(length), 1);
  if (element === "uint64_t") return field("counts", "number[]", 8 * Number(length), 8);
  if (cType.includes("*") || cType.endsWith("_fn")) return field("u32", "number", 4);
  if (cType === "rollback_address") return field("address", "string", 32, 8);
  if (cType === "rollback_checksum") return field("checksum", "string", 16, 8);
  if (cType === "double") return field("f64", "number", 8);
  if (cType === "uint32_t") return field("u32", "number", 4);
  if (cType === "int64_t" && name.endsWith("_ns")) return field("time", "number", 8);
  if (cType === "uint64_t") {
    return identifiers.test(name) ? field("u64", "bigint", 8) : field("count", "number", 8);
  }
  if (cType !== "int32_t") throw new Error(`${name} has a type that is new to this tool: ${cType}`);
  if (prefix !== undefined) {
    const table = declareEnum(prefix);
    return { kind: `${table}Values`, type: `${table}Name`, size: 4, alignment: 4 };
  }
  return flags.test(name) ? field("flag", "boolean", 4) : field("i32", "number", 4);
}

function declareStruct(record: Declaration, assertions: string[]): string {
  const cName = record.name ?? "";
  const members: string[] = [];
  const layout: string[] = [];
  let offset = 0;
  let alignment = 1;
  for (const member of children(record, "FieldDecl")) {
    const name = member.name ?? "";
    const comment = children(member, "FullComment").map(textOf).join("").trim();
    const field = describe(name, member.type?.qualType ?? "", comment);
    offset = Math.ceil(offset / field.alignment) * field.alignment;
    alignment = Math.max(alignment, field.alignment);
    assertions.push(`offsetof(${cName}, ${name}) == ${String(offset)}`);
    if (!/^(struct_size|reserved|\w*padding)$/.test(name)) {
      const key = camel(name.replace(/_ns$/, "_ms"));
      members.push(
        `  /** ${comment.replace(/ROLLBACK_\w+\.\.\. ?/, "")} */\n  ${key}: ${field.type};`,
      );
      layout.push(`${key}: [${String(offset)}, ${field.kind}, ${String(field.size)}]`);
    }
    offset += field.size;
  }
  const size = String(Math.ceil(offset / alignment) * alignment);
  assertions.push(`sizeof(${cName}) == ${size}`);
  const name = pascal(cName);
  return (
    `export interface ${name} {\n${members.join("\n")}\n}\n/** @internal */\n` +
    `export const ${name}: Struct<${name}> = { size: ${size}, fields: { ${layout.join(", ")} } };\n`
  );
}

function declareFunction(declaration: Declaration): string {
  const parameters = children(declaration, "ParmVarDecl").map(
    (parameter) =>
      `${camel(parameter.name ?? "")}: ${/^u?int64_t$/.test(parameter.type?.qualType ?? "") ? "bigint" : "number"}`,
  );
  const result = declaration.type?.qualType.startsWith("void (") ? "void" : "number";
  return `  _${declaration.name ?? ""}: (${parameters.join(", ")}) => ${result};`;
}

const isUsed = (word: string, by = used): boolean => new RegExp(`\\b${word}\\b`).test(by);
const functions = declarations.filter(
  ({ kind, name }) => kind === "FunctionDecl" && isUsed(`_${name ?? ""}`),
);
const assertions: string[] = [];
const structs = declarations
  .filter(({ kind, completeDefinition }) => kind === "RecordDecl" && completeDefinition)
  .filter(({ name }) => name?.startsWith("rollback_") && isUsed(`c\\.${pascal(name)}`))
  .map((record) => declareStruct(record, assertions));
for (const prefix of [
  "ROLLBACK_ERROR_",
  "ROLLBACK_TICK_",
  "ROLLBACK_INPUT_",
  "ROLLBACK_DELIVERY_",
]) {
  declareEnum(prefix);
}

// Linking takes a while, so a file that is the same keeps its date.
function update(file: string, text: string): void {
  if (!existsSync(file) || readFileSync(file, "utf8") !== text) writeFileSync(file, text);
}

const generated = join(source, "generated");
mkdirSync(generated, { recursive: true });
writeFileSync(
  join(generated, "c.ts"),
  ['import type { Struct } from "../struct.js";\n', ...enums.values(), ...structs].join("\n") +
    `\n/** @internal */\nexport interface Functions {\n${functions.map(declareFunction).join("\n")}\n}\n`,
);
for (const [module, by] of Object.entries({ lean: usedByAll, full: used })) {
  const names = functions.map(({ name }) => `_${name ?? ""}`).filter((name) => isUsed(name, by));
  update(join(generated, `${module}.txt`), ["_malloc", "_free", ...names].join("\n"));
}
update(
  join(generated, "layouts.cpp"),
  "#include <cstddef>\n#include <rollback/rollback.h>\n" +
    assertions.map((assertion) => `static_assert(${assertion});\n`).join(""),
);
