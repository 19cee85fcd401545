// Hash joins. The right side becomes a table, which a broadcast join builds once in each worker. A partitioned join
// takes its right side a memoryful at a time and reads its left side once for each, so no key is too common for it.
import type { Value } from '../../formats/values.js';
import type { RecordCursor } from '../../shuffle/cursor.js';
import { columnsIn, idsOf, joinTerms } from '../plan/expr.js';
import { keepsRight } from '../plan/node.js';
import { Code } from './code.js';
import { addCode, findCode, HashTable, pushCode } from './hash-table.js';
import { Flow, type Lifecycle, type Probe } from './kernel-spec.js';
import { cursorLoop, decodeAll, typesOf } from './records.js';

/** Of a task's memory, what the tables of its joins may take together. */
export const JOIN_MEMORY_SHARE = 0.7;

/** The right side's rows. Those with one key form a chain, which starts at the key's entry in the table. */
class Side {
  readonly table: HashTable;
  readonly values: Value[][];
  /** The first and the last row of each entry, and the next of each row, or -1. */
  first: number[] = [];
  next: number[] = [];
  private last: number[] = [];
  room = Infinity;
  /** Whether no key has two rows. A row's number is then its entry's, and there are no chains. */
  isUnique = true;
  isLastPass = true;
  /** With several passes, a bit for each left row: whether it has had a match. */
  private matched: Uint8Array | undefined;
  private leftRow = 0;

  constructor({ right }: Probe) {
    this.table = new HashTable(typesOf(right.keys));
    this.values = right.values.map(() => this.table.addArray());
  }

  addFirst(): void {
    this.first.push(this.next.length);
    this.last.push(this.next.length);
    this.next.push(-1);
    this.table.extraBytes += 24;
  }

  addRepeat(entry: number): void {
    const { last, next } = this;
    for (let row = 0; this.isUnique && row < this.table.count; row++) this.addFirst();
    this.isUnique = false;
    next[last[entry]!] = next.length;
    last[entry] = next.length;
    next.push(-1);
    this.table.extraBytes += 12 * (1 + this.values.length);
  }

  clear(): void {
    this.table.clear();
    this.first.length = this.last.length = this.next.length = 0;
    this.isUnique = true;
  }

  startPass(isFirst: boolean, isLast: boolean): void {
    if (isFirst) this.matched = isLast ? undefined : new Uint8Array(1024);
    [this.isLastPass, this.leftRow] = [isLast, 0];
  }

  /** Called once for each left row. Says whether it has had a match, or undefined if passes are still to come. */
  settle(hasMatch: boolean): boolean | undefined {
    return this.matched === undefined ? hasMatch : this.remember(this.matched, hasMatch);
  }

  private remember(known: Uint8Array, hasMatch: boolean): boolean | undefined {
    const [index, bit] = [Math.floor(this.leftRow / 8), 1 << (this.leftRow++ % 8)];
    const matched = index < known.length ? known : Buffer.concat([known], 2 * known.length);
    this.matched = matched;
    if (hasMatch) matched[index]! |= bit;
    return this.isLastPass ? (matched[index]! & bit) !== 0 : undefined;
  }
}

export function probe(code: Code, spec: Probe): Lifecycle {
  const side = new Side(spec);
  emitProbe(code, side, spec);
  const load = compileLoader(side, spec);
  let cursor: RecordCursor | undefined;
  const nextPass = (isFirst: boolean): void => {
    side.clear();
    let outcome = 0;
    while (outcome === 0) outcome = load(cursor!);
    side.startPass(isFirst, outcome < 0);
  };
  return {
    open(context) {
      if (cursor && !spec.isPartitioned) return;
      cursor = context.read(spec.input);
      if (spec.isPartitioned) side.room = context.memoryBytes * JOIN_MEMORY_SHARE;
      nextPass(true);
    },
    repeat() {
      if (side.isLastPass) return false;
      nextPass(false);
      return true;
    },
  };
}

/** The function returns 0 to be called again, 1 when the table is full and -1 at the end. */
function compileLoader(side: Side, spec: Probe): (cursor: RecordCursor) => number {
  const code = new Code();
  const [self, { table }, { right }] = [code.use(side), side, spec];
  const isFull = `${code.use(table)}.bytes > ${self}.room`;
  cursorLoop(code, new Flow(), `!(${isFull}) && batch.next()`);
  const keys = decodeAll(code, 'key', table.keyTypes);
  const found = findCode(code, table, keys);
  code.line(
    `if (${found.entry} < 0) { ${addCode(code, table, keys, found)} if (!${self}.isUnique) ${self}.addFirst(); }`,
  );
  code.line(keepsRight(spec) || spec.rest.length > 0 ? `else ${self}.addRepeat(${found.entry});` : 'else continue;');
  for (const [i, value] of decodeAll(code, 'value', typesOf(right.values)).entries()) {
    code.line(pushCode(code, table, side.values[i]!, right.values[i]!.type, value));
  }
  return code.compile('batch', `return ${isFull} ? 1 : -1;`);
}

function emitProbe(code: Code, side: Side, { type, keys, right, rest, mark }: Probe): void {
  const self = code.use(side);
  const { entry } = findCode(
    code,
    side.table,
    keys.map((key) => code.variable(key)),
  );
  if (type === 'inner') code.line(`if (${entry} < 0) continue;`);
  const [row, next, hasMatch] = [code.name(), code.name(), code.name()];
  const orNull = (value: string): string => (type === 'left' ? `${row} < 0 ? null : ${value}` : value);
  for (const [i, column] of right.keys.entries())
    code.bind(column, orNull(`${code.use(side.table.keys[i])}[${entry}]`));
  for (const [i, column] of right.values.entries()) code.bind(column, orNull(`${code.use(side.values[i])}[${row}]`));
  const rightIds = idsOf([...right.keys, ...right.values]);
  if (keys.length === 0) for (const column of columnsIn(rest)) if (!rightIds.has(column.id)) code.column(column);

  const start = `${row} = ${entry} < 0 || ${self}.isUnique ? ${entry} : ${self}.first[${entry}]`;
  const following = `${self}.isUnique ? -1 : ${self}.next[${row}]`;
  const eachRow = `for (let ${start}; ${row} >= 0; ${row} = ${following})`;
  const testRest = (): void => {
    for (const term of rest) code.line(`if (!${code.holds(term)}) continue;`);
  };
  if (type === 'inner') {
    code.loop(eachRow);
    testRest();
  } else if (type === 'left') {
    // The chain's final -1 is one more turn, for the row of NULLs.
    code.loop(`for (let ${start}, ${next}, ${hasMatch} = false; ${row} >= -1; ${row} = ${next})`);
    code.line(`${next} = ${row} < 0 ? -2 : ${following};`);
    code.block(`if (${row} >= 0)`, () => {
      testRest();
      code.line(`${hasMatch} = true;`);
    });
    code.line(`else if (${self}.settle(${hasMatch}) !== false) continue;`);
  } else {
    code.line(`let ${hasMatch} = ${rest.length > 0 ? 'false' : `${entry} >= 0`};`);
    if (rest.length > 0)
      code.block(eachRow, () => code.line(`if (${code.holds(joinTerms(rest))}) { ${hasMatch} = true; break; }`));
    const answer = code.hold(`${self}.settle(${hasMatch})`);
    code.line(`if (${mark ? `${answer} === undefined` : `${answer} !== ${type === 'semi'}`}) continue;`);
    if (mark) code.bind(mark, answer);
  }
}
