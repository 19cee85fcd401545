// The hash table of joins and aggregations. An entry is a number, and its keys and values lie at that index of arrays
// that the generated code fills and compares, so an entry is never an object.
import { stringifyJson } from '../../formats/json.js';
import type { Integer, Value } from '../../formats/values.js';
import { kept } from '../functions/aggregates.js';
import type { Type } from '../types.js';
import type { Code } from './code.js';
import { sameCode } from './expression-code.js';

const FIRST_BITS = 10;
const GOLDEN = 0x9e3779b1 | 0;

export class HashTable {
  count = 0;
  /** An estimate of what the entries' strings and lists take. */
  extraBytes = 0;
  bits = FIRST_BITS;
  /** The newest entry in each bucket, and for each entry the next older one. Both hold the number plus one. */
  heads = new Int32Array(1 << FIRST_BITS);
  links = new Int32Array(1 << FIRST_BITS);
  private hashes = new Int32Array(1 << FIRST_BITS);
  private readonly arrays: Value[][] = [];
  readonly keys: Value[][];

  constructor(readonly keyTypes: readonly Type[]) {
    this.keys = keyTypes.map(() => this.addArray());
  }

  /** An array with a value for each entry, which is emptied with the table. */
  addArray(): Value[] {
    // With a literal, V8 would start every array here as general as the most general one has become.
    this.arrays.push(Array.of());
    return this.arrays.at(-1)!;
  }

  /** Keys that are close get buckets that are close, so input in key order goes through the table in order. */
  bucketOf(hash: number): number {
    return (hash + Math.imul(hash >>> this.bits, GOLDEN)) & ((1 << this.bits) - 1);
  }

  add(hash: number): number {
    if (this.count === this.links.length) this.grow();
    const entry = this.count++;
    this.hashes[entry] = hash;
    this.link(entry, hash);
    return entry;
  }

  get bytes(): number {
    return this.count * (16 + 12 * this.arrays.length) + this.extraBytes;
  }

  clear(): void {
    if (this.count > 0) this.heads.fill(0);
    for (const array of this.arrays) array.length = 0;
    this.count = this.extraBytes = 0;
  }

  private link(entry: number, hash: number): void {
    const bucket = this.bucketOf(hash);
    this.links[entry] = this.heads[bucket]!;
    this.heads[bucket] = entry + 1;
  }

  private grow(): void {
    const { hashes, count } = this;
    this.bits += count < 1 << 18 ? 2 : 1;
    this.heads = new Int32Array(1 << this.bits);
    this.links = new Int32Array(1 << this.bits);
    this.hashes = new Int32Array(1 << this.bits);
    this.hashes.set(hashes);
    for (let entry = 0; entry < count; entry++) this.link(entry, hashes[entry]!);
  }
}

/** Emits a search for the keys, which are variables. Afterwards `entry` is the match, or -1. */
export function findCode(code: Code, table: HashTable, keys: readonly string[]): { entry: string; hash: string } {
  const [self, entry, hash] = [code.use(table), code.name(), code.name()];
  const hashes = keys.map((key, i) => `${code.use(hasherOf(table.keyTypes[i]!))}(${key})`);
  code.line(`let ${hash} = ${hashes[0] ?? 0};`);
  for (const next of hashes.slice(1)) code.line(`${hash} = Math.imul(${hash}, ${GOLDEN}) + ${next} | 0;`);
  const isSame =
    keys
      .map((key, i) => sameCode(code, table.keyTypes[i]!, `${code.use(table.keys[i])}[${entry}]`, key))
      .join(' && ') || 'true';
  code.line(`let ${entry} = ${self}.heads[${self}.bucketOf(${hash})] - 1;`);
  code.line(`while (${entry} >= 0 && !(${isSame})) ${entry} = ${self}.links[${entry}] - 1;`);
  return { entry, hash };
}

/** Statements that add an entry for keys which `findCode` did not find. */
export function addCode(
  code: Code,
  table: HashTable,
  keys: readonly string[],
  { entry, hash }: ReturnType<typeof findCode>,
): string {
  const pushes = keys.map((key, i) => pushCode(code, table, table.keys[i]!, table.keyTypes[i]!, key));
  return `${entry} = ${code.use(table)}.add(${hash}); ${pushes.join(' ')}`;
}

export function pushCode(code: Code, table: HashTable, array: Value[], type: Type, value: string): string {
  return `${code.use(array)}.push(${kept(value, type, code.use)}); ${chargeCode(code, table, type, value)}`;
}

/** A statement that counts the memory which a value takes beyond its place in an array. */
export function chargeCode(code: Code, table: HashTable, { kind }: Type, value: string): string {
  if (!['string', 'binary', 'json', 'array'].includes(kind)) return '';
  const size = kind === 'string' ? `${value} === null ? 0 : 24 + ${value}.length` : `${code.use(roughBytes)}(${value})`;
  return `${code.use(table)}.extraBytes += ${size};`;
}

function roughBytes(value: Value): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 24 + value.length;
  return typeof value === 'object' && value !== null
    ? Object.values(value).reduce((sum: number, each) => sum + 8 + roughBytes(each), 48)
    : 8;
}

function hasherOf({ kind }: Type): (value: never) => number {
  if (kind === 'string') return hashString;
  if (kind === 'double') return hashDouble;
  if (kind === 'boolean') return (value: boolean | null) => (value ? 1 : 0);
  return kind === 'json' || kind === 'array' || kind === 'binary'
    ? (value: Value) => hashString(stringifyJson(value))
    : hashInteger;
}

function hashInteger(value: Integer | null): number {
  return typeof value === 'number' && (value | 0) === value ? value : hashWide(value);
}

function hashWide(value: Integer | null): number {
  return typeof value === 'bigint'
    ? Number(BigInt.asIntN(32, value ^ (value >> 29n) ^ (value >> 61n)))
    : hashDouble(value);
}

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

function hashDouble(value: number | null): number {
  if (value === null || Number.isNaN(value)) return GOLDEN;
  double[0] = value + 0;
  return (halves[0]! + Math.imul(halves[1]! ^ (halves[1]! >>> 15), GOLDEN)) | 0;
}

function hashString(value: string | null): number {
  if (value === null) return GOLDEN;
  let hash = 0;
  for (let i = 0; i < value.length; i++) hash = Math.imul(hash ^ value.charCodeAt(i), 0x01000193);
  return hash;
}
