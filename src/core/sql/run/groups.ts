// Aggregation. A task gathers its rows' states in a hash table, which it empties into the shuffle whenever it is full.
// The next stage merges each group's states, in merge-groups.ts.
import { MIB } from '../../base/units.js';
import { AGGREGATES, type Aggregate, kept } from '../functions/aggregates.js';
import { sameExprs } from '../plan/expr.js';
import { type AggregateCall, exprsOfCall } from '../plan/node.js';
import { NULL } from '../types.js';
import { Code } from './code.js';
import { encodeCode } from './codec.js';
import { chargeCode, findCode, HashTable, hashCode, storeCode } from './hash-table.js';
import type { Flow, GroupsEnding, Lifecycle } from './kernel-spec.js';
import { Outlet, ROWS_PER_CALL, typesOf } from './records.js';

/** A larger table would miss the processor's cache at every row. */
const MAX_TABLE_BYTES = 32 * MIB;

/**
 * Keys that hardly repeat are better off in a small table, which stays in the cache, and which still catches the common
 * keys and those that come together. Whether the others repeat enough is judged once there are so many groups.
 */
const SMALL_TABLE_GROUPS = 1024;
const TRIAL_GROUPS = 32_768;
const ANY_GROUPS = 1 << 29;
const MIN_REPEAT_SHARE = 0.04;

/** The rest of the task's memory is for the tables of joins. */
const MEMORY_SHARE = 0.25;

export function aggregateOf({ name, args, order }: AggregateCall): Aggregate {
  return AGGREGATES.get(name)!(
    args,
    order.map(({ expr, ...direction }) => ({ ...direction, type: expr.type })),
  )!;
}

/** Emits what takes the current row into the slots. */
export function updateCode(
  code: Code,
  call: AggregateCall,
  slots: string[],
  after: (values: string[]) => string = () => '',
): void {
  const aggregate = aggregateOf(call);
  const update = (): void => {
    const values = [...call.args, ...call.order.map(({ expr }) => expr)].map((expr) => code.variable(expr));
    const known = (aggregate.skipsNullIn ?? [...call.args.keys()]).map((i) => `${values[i]} !== null`);
    code.line(`if (${known.join(' && ') || 'true'}) { ${aggregate.update(slots, values, code.use)} ${after(values)} }`);
  };
  if (call.filter) code.block(`if (${code.holds(call.filter)})`, update);
  else update();
}

/** For each call, the first one that has the same state: a sum serves an average too. */
export function stateOwners(calls: readonly AggregateCall[]): AggregateCall[] {
  const isTotal = ({ name }: AggregateCall): boolean => name === 'sum' || name === 'avg';
  return calls.map(
    (call) =>
      calls.find(
        (other) =>
          other === call || (isTotal(call) && isTotal(other) && sameExprs(exprsOfCall(call), exprsOfCall(other))),
      )!,
  );
}

export function writeGroups(code: Code, flow: Flow, { keys, calls, isAlone }: GroupsEnding): Lifecycle {
  const table = new HashTable(typesOf(keys));
  const states = [...new Set(stateOwners(calls))].map((call) => ({
    call,
    slots: aggregateOf(call).slots.map((slot) => ({
      ...slot,
      array: table.addArray(slot.isWide ? NULL : slot.type, slot.initial === '0' && !slot.isWide),
    })),
  }));
  const slots = states.flatMap((state) => state.slots);
  const outlet = new Outlet();
  const writeSome = compileWriter(table, slots, outlet);
  const initialCode = (into: Code, entry: string): string =>
    slots.map(({ array, initial }) => `${into.use(array)}[${entry}] = ${initial};`).join(' ');
  const starter = new Code();
  const addOnlyGroup = starter.compile<() => void>('', `${starter.use(table)}.add(0); ${initialCode(starter, '0')}`);
  const room = { bytes: 0, groups: 0, repeats: 0 };
  const restart = (): void => {
    table.clear(room.groups === SMALL_TABLE_GROUPS ? SMALL_TABLE_GROUPS : Math.max(256, table.links.length));
    room.repeats = 0;
    if (keys.length === 0) addOnlyGroup();
  };
  const spill = (): void => {
    for (let start = 0; start < table.count; start += ROWS_PER_CALL)
      writeSome(start, Math.min(table.count, start + ROWS_PER_CALL));
    restart();
  };
  const makeRoom = (): void => {
    const isTrial = room.groups === TRIAL_GROUPS && table.bytes <= room.bytes;
    if (isTrial) room.groups = room.repeats < MIN_REPEAT_SHARE * TRIAL_GROUPS ? SMALL_TABLE_GROUPS : ANY_GROUPS;
    if (isTrial && room.groups > TRIAL_GROUPS) return;
    flow.outcome.hasSpilled = true;
    spill();
  };
  const [self, limits] = [code.use(table), code.use(room)];
  const spillIfFull = `if (${self}.bytes > ${limits}.bytes || ${self}.count >= ${limits}.groups) ${code.use(makeRoom)}();`;

  if (calls.some((call) => aggregateOf(call).grows)) code.line(spillIfFull);
  let entry = '0';
  if (keys.length > 0) {
    const values = keys.map((key) => code.variable(key));
    const hash = hashCode(code, table.keyTypes, values);
    entry = findCode(code, table, values, hash);
    // Counts the rows whose group is neither among the first nor among the latest.
    const margin = SMALL_TABLE_GROUPS / 2;
    if (!isAlone)
      code.line(`${limits}.repeats += (${margin} - ${entry} & ${entry} + ${margin} - ${self}.count) >>> 31;`);
    code.block(`if (${entry} < 0)`, () => {
      const copies = values.map((value, i) => code.hold(kept(value, table.keyTypes[i]!, code.use)));
      code.line(`${spillIfFull} ${entry} = ${code.use(table)}.add(${hash}); ${initialCode(code, entry)}`);
      code.line(storeCode(code, table, entry, table.keys, table.keyTypes, copies));
    });
  }
  for (const state of states) {
    const charge = (values: string[]): string =>
      `${code.use(table)}.extraBytes += ${16 * values.length}; ${chargeCode(code, table, state.call.args[0]!.type, values[0]!)}`;
    updateCode(
      code,
      state.call,
      state.slots.map(({ array }) => `${code.use(array)}[${entry}]`),
      aggregateOf(state.call).grows ? charge : undefined,
    );
  }
  return {
    open(context) {
      outlet.sink = context.shuffle();
      room.bytes = Math.min(MAX_TABLE_BYTES, Math.floor(context.memoryBytes * MEMORY_SHARE));
      room.groups = isAlone ? ANY_GROUPS : TRIAL_GROUPS;
      flow.outcome.hasSpilled = false;
      restart();
    },
    finish() {
      spill();
      outlet.encoder.flush();
    },
  };
}

function compileWriter(
  table: HashTable,
  slots: readonly (Aggregate['slots'][0] & { array: unknown[] })[],
  outlet: Outlet,
): (start: number, end: number) => void {
  const code = new Code();
  const encoder = code.use(outlet.encoder);
  code.loop('for (let entry = start; entry < end; entry++)');
  for (const [i, type] of table.keyTypes.entries())
    code.line(encodeCode(encoder, type, `${code.use(table.keys[i])}[entry]`, true, code.use));
  code.line(`${encoder}.endKey();`);
  for (const { type, array } of slots)
    code.line(encodeCode(encoder, type, `${code.use(array)}[entry]`, false, code.use));
  code.line(`${encoder}.endRecord();`);
  return code.compile('start, end');
}
