import { SengiError } from '../base/errors.js';
import { formatSize } from '../base/units.js';
import type { Family } from './api.js';

const NAME = /^\w[\w.-]{0,127}$/;

export function checkName(kind: 'table' | 'column family', name: string): void {
  if (typeof name === 'string' && NAME.test(name)) return;
  throw new SengiError('USAGE', `"${name}" cannot be the name of a ${kind}`, {
    remedy: 'Use up to 128 letters, digits and underscores, with dots and hyphens after the first.',
  });
}

/** `TABLE@NAME`, which can be no table's name and fits in a directory's. */
export function snapshotName(table: string, name: string): string {
  if (NAME.test(name) && name.length <= 100) return `${table}@${name}`;
  throw new SengiError('USAGE', `"${name}" cannot be the name of a snapshot`, {
    remedy: 'Use up to 100 letters, digits and underscores, with dots and hyphens after the first.',
  });
}

/** Undefined unless `name` is that of a snapshot. */
export function tableOfSnapshot(name: string): string | undefined {
  return /^(.*?)@/.exec(name)?.[1];
}

/** Checks families, and puts them in the order of their cells. */
export function toFamilies(families: readonly (string | Family)[]): Family[] {
  if (families.length === 0) throw new SengiError('USAGE', 'a table needs at least one column family');
  const names = new Set<string>();
  const checked = families.map((family) => {
    const { name, maxVersions, maxAgeMs }: Family = typeof family === 'string' ? { name: family } : family;
    checkName('column family', name);
    if (names.has(name)) throw new SengiError('USAGE', `the column family "${name}" is given twice`);
    names.add(name);
    if (![maxVersions, maxAgeMs].every((limit) => limit === undefined || (Number.isSafeInteger(limit) && limit > 0))) {
      throw new SengiError('USAGE', `the limits of the column family "${name}" must be whole numbers above 0`);
    }
    return { name, ...(maxVersions && { maxVersions }), ...(maxAgeMs && { maxAgeMs }) };
  });
  return checked.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Whether `after` would show cells that `before` hides. */
export function loosens(before: Family, after: Family): boolean {
  return (['maxVersions', 'maxAgeMs'] as const).some(
    (limit) => (after[limit] ?? Infinity) > (before[limit] ?? Infinity),
  );
}

export interface Schema {
  name: string;
  families: readonly Family[];
  /** Set for a table that an import is about to create, with whatever families its cells name. */
  isOpen?: boolean;
  /** Set for a snapshot: when it was taken, which is also the time at which the ages of its cells are judged. */
  frozenAtMs?: number;
}

export function refuseFrozen({ name, frozenAtMs }: Schema): void {
  if (frozenAtMs === undefined) return;
  throw new SengiError('READ_ONLY', `"${name}" is a snapshot, which cannot be changed`, {
    remedy: `\`sengi table copy ${name} NAME\` makes a table of it, and \`sengi table restore ${name}\` goes back to it.`,
  });
}

export function familyNamed(schema: Schema, name: string): Family {
  const family = schema.families.find((each) => each.name === name);
  if (family) return family;
  throw new SengiError('NO_SUCH_FAMILY', `table "${schema.name}" has no column family "${name}"`, {
    remedy: `A column is FAMILY:QUALIFIER, and the families are: ${schema.families.map((each) => each.name).join(', ')}. \`sengi table alter\` adds others.`,
  });
}

/** Refuses a family that the table lacks, unless its schema is open. */
export function admitFamily(schema: Schema, name: string): void {
  if (schema.isOpen && !schema.families.some((family) => family.name === name)) {
    checkName('column family', name);
    schema.families = [...schema.families, { name }];
  }
  familyNamed(schema, name);
}

export function checkBytes(
  of: 'tablet' | 'memtable' | 'block',
  bytes: number,
  limit = Number.MAX_SAFE_INTEGER,
): number {
  if (Number.isInteger(bytes) && bytes > 0 && bytes <= limit) return bytes;
  const bound = limit < Number.MAX_SAFE_INTEGER ? ` and at most ${formatSize(limit)}` : '';
  throw new SengiError('USAGE', `the size of a ${of} must be a whole number of bytes above 0${bound}`);
}
