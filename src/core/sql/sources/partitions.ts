// Hive's partitions: directories called `name=value`.
import type { Value } from '../../formats/values.js';
import { textOf } from '../functions/casts.js';
import type { Field } from '../types.js';

const NULL_PARTITION = '__HIVE_DEFAULT_PARTITION__';

const percent = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

export function partitionSegment({ name, type }: Field, value: Value): string {
  return segmentOf(name, value === null ? null : textOf(type)(value));
}

export function segmentOf(name: string, value: string | null): string {
  if (value === null) return `${name}=${NULL_PARTITION}`;
  const text = value.replace(/[^ -~\x80-\uffff]|["#%'*/:=?\\{[\]^]/g, percent);
  return `${name}=${text === NULL_PARTITION ? text.replace('_', percent) : text}`;
}

/** The names and values in a file's directories. */
export function partitionsIn(path: string): Map<string, string | null> {
  const pairs = path
    .split('/')
    .slice(0, -1)
    .flatMap((segment): [string, string | null][] => {
      const [, name, text] = /^(\w+)=(.*)$/s.exec(segment) ?? [];
      if (name === undefined) return [];
      const bytes = text!.split(/%([0-9a-f]{2})/i).map((part, i) => Buffer.from(part, i % 2 ? 'hex' : 'utf8'));
      return [[name.toLowerCase(), text === NULL_PARTITION ? null : Buffer.concat(bytes).toString()]];
    });
  return new Map(pairs);
}
