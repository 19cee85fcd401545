// Turns the schema in a file's header into a function that reads each field. Nothing in a schema becomes code.
import { parseJson } from '../json.js';
import {
  type Column,
  type ColumnType,
  type Integer,
  integerOfBytes,
  microsOfNanos,
  timeText,
  toInteger,
  toPlain,
  type Value,
} from '../values.js';
import type { AvroInput } from './avro-input.js';

export type Schema = string | Schema[] | Definition;

interface Definition {
  type: Schema;
  name?: string;
  namespace?: string;
  logicalType?: string;
  precision?: number;
  scale?: number;
  /** `sengiName` is the column's name where Avro does not allow it. */
  fields?: { name: string; type: Schema; sengiName?: string }[];
  symbols?: string[];
  items?: Schema;
  values?: Schema;
  size?: number;
}

/** `read` gives a stored value. */
export interface Field {
  column: Column;
  read: (input: AvroInput) => Value;
}

const field = (type: ColumnType, read: Field['read'], more = {}): Field => ({
  column: { name: '', type, ...more },
  read,
});

const PRIMITIVES = new Map<string, Field>([
  ['null', field('string', () => null)],
  ['boolean', field('boolean', (input) => input.byte() !== 0)],
  ['int', field('int32', (input) => input.long())],
  ['long', field('int64', (input) => input.long())],
  ['float', field('double', (input) => input.float())],
  ['double', field('double', (input) => input.double())],
  ['string', field('string', (input) => input.string())],
  ['bytes', field('binary', (input) => input.fixed(Number(input.long())))],
]);

/** The fields of a record, or for a file of anything else, one column named `value`. */
export function compileFields(schema: Schema): Field[] {
  const compiler = new Compiler();
  const root = compiler.compile(schema, '');
  return compiler.fieldsOf.get(root) ?? [{ ...root, column: { ...root.column, name: 'value' } }];
}

class Compiler {
  readonly fieldsOf = new Map<Field, Field[]>();
  private readonly named = new Map<string, Field>();

  compile(schema: Schema | undefined, namespace: string): Field {
    if (Array.isArray(schema)) return union(schema.map((branch) => this.compile(branch, namespace)));
    if (typeof schema === 'object') return withLogicalType(this.define(schema, namespace), schema);
    const found = PRIMITIVES.get(schema!) ?? this.named.get(`${namespace}.${schema}`) ?? this.named.get(schema!);
    if (!found) throw new Error(`there is no type named ${schema}`);
    return found;
  }

  private define(schema: Definition, outer: string): Field {
    const fullName = schema.name?.includes('.') ? schema.name : `${schema.namespace ?? outer}.${schema.name}`;
    const name = (type: Field): Field => {
      this.named.set(fullName.replace(/^\./, ''), withLogicalType(type, schema));
      return type;
    };
    switch (schema.type) {
      case 'record':
      case 'error':
        return this.record(schema, fullName.slice(0, fullName.lastIndexOf('.')), name);
      case 'enum':
        return name(field('string', (input) => choose(schema.symbols!, input)));
      case 'fixed':
        return name(field('binary', (input) => input.fixed(schema.size!)));
      case 'array': {
        const item = this.compile(schema.items, outer);
        return field('json', (input) => list(input, () => readPlain(item, input)));
      }
      case 'map': {
        const member = this.compile(schema.values, outer);
        return field('json', (input) =>
          Object.fromEntries(list(input, () => [input.string(), readPlain(member, input)])),
        );
      }
      default:
        return this.compile(schema.type, outer);
    }
  }

  /** Named before its fields are compiled, since they may refer to it. */
  private record(schema: Definition, namespace: string, name: (type: Field) => Field): Field {
    const fields: Field[] = [];
    const record = name(
      field('json', (input) => Object.fromEntries(fields.map((f) => [f.column.name, readPlain(f, input)]))),
    );
    for (const { name, type, sengiName } of schema.fields ?? []) {
      const { column, read } = this.compile(type, namespace);
      fields.push({ column: { ...column, name: sengiName ?? name }, read });
    }
    this.fieldsOf.set(record, fields);
    return record;
  }
}

function readPlain({ column, read }: Field, input: AvroInput): Value {
  return toPlain(read(input), column);
}

function list<T>(input: AvroInput, readItem: () => T): T[] {
  const items: T[] = [];
  input.items(() => items.push(readItem()));
  return items;
}

function choose<T>(choices: readonly T[], input: AvroInput): T {
  const choice = choices[input.long() as number];
  if (choice === undefined) throw new Error('a value is of no type or symbol that the schema lists');
  return choice;
}

/** A type or null is a column of that type. Any other union is JSON, without the names of its branches. */
function union(branches: readonly Field[]): Field {
  const [only, ...others] = branches.filter((branch) => branch !== PRIMITIVES.get('null'));
  if (only && others.length === 0) return { column: only.column, read: (input) => choose(branches, input).read(input) };
  return field('json', (input) => readPlain(choose(branches, input), input));
}

/** As the specification asks, a logical type that is unknown or does not suit its base is ignored. */
function withLogicalType(base: Field, { logicalType = '', precision, scale = 0 }: Definition): Field {
  const { read } = base;
  const { type } = base.column;
  const [, kind, unit] = /^(?:local-)?(timestamp|time)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (kind && (type === 'int32' || type === 'int64')) {
    const micros = (input: AvroInput): Integer => {
      const value = read(input) as Integer;
      if (unit === 'micros') return value;
      return unit === 'millis' ? toInteger(BigInt(value) * 1000n) : microsOfNanos(BigInt(value));
    };
    return kind === 'time' ? field('string', (input) => timeText(micros(input))) : field('timestamp', micros);
  }
  if (logicalType === 'date' && type === 'int32') return field('date', read);
  if (logicalType === 'decimal' && type === 'binary' && precision) {
    return field('decimal', (input) => integerOfBytes(read(input) as Buffer), { precision, scale });
  }
  if (logicalType === 'json' && type === 'string') return field('json', (input) => parseJson(read(input) as string));
  return base;
}
