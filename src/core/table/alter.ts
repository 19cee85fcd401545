import { SengiError } from '../base/errors.js';
import type { Family, TableChanges } from './api.js';
import { readTable, type TableRecord, writeTable } from './catalog.js';
import { purge } from './compaction.js';
import { checkBytes, familyNamed, loosens, toFamilies } from './schema.js';
import type { TabletSet } from './tablet-set.js';

/** A change that would uncover hidden cells first compacts them away, under the rules that hid them. */
export function alterTable(set: TabletSet, changes: TableChanges): Promise<void> {
  return set.withLocks(
    () => set.tablets,
    async (locked) => {
      const before = set.table;
      const families = alteredFamilies(before, changes);
      const tabletBytes = checkBytes('tablet', changes.tabletBytes ?? before.tabletBytes);
      const uncovers = families.some((family) => {
        const old = before.families.find(({ name }) => name === family.name);
        return old ? loosens(old, family) : before.droppedFamilies.includes(family.name);
      });
      for (const [tablet, writer] of uncovers ? locked : []) await purge(set, tablet, writer);
      const droppedFamilies = [...(uncovers ? [] : before.droppedFamilies), ...(changes.drop ?? [])];
      await set.commit((master) => {
        const table = readTable(master, set.name);
        if (table.id === before.id) writeTable(master, { ...table, families, droppedFamilies, tabletBytes });
      });
    },
  );
}

function alteredFamilies(table: TableRecord, { families = [], drop = [] }: TableChanges): Family[] {
  const given = families.map((family) => (typeof family === 'string' ? family : family.name));
  const dropped = drop.map((name) => familyNamed(table, name).name);
  const both = given.find((name) => dropped.includes(name));
  if (both) throw new SengiError('USAGE', `the column family "${both}" cannot be both kept and dropped`);
  return toFamilies([...table.families.filter(({ name }) => ![...given, ...dropped].includes(name)), ...families]);
}
