import { SengiError } from '../../core/base/errors.js';
import type { Bytes } from '../../core/table/api.js';
import { toBuffer } from '../../core/table/cell-key.js';
import type { OpenTable } from '../../core/table/table.js';
import { StoreTables } from '../../core/table/tables.js';
import { escaped } from '../../core/table/text/escapes.js';
import { SengiCommand } from '../sengi-command.js';
import { withStore } from '../store.js';

interface HomeFlag {
  home?: string | undefined;
}

export abstract class TableCommand extends SengiCommand {
  protected withTables<T>({ home }: HomeFlag, work: (tables: StoreTables) => Promise<T>): Promise<T> {
    return withStore(home, (store) => {
      const tables = new StoreTables(store);
      return work(tables).finally(() => tables.close());
    });
  }

  protected withTable<T>(name: string, flags: HomeFlag, work: (table: OpenTable) => Promise<T>): Promise<T> {
    return this.withTables(flags, async (tables) => work(await tables.open(name)));
  }
}

/** Tells a row that is missing from one that has other cells than those asked for. */
export function noSuchRow(table: OpenTable, key: Bytes): SengiError {
  const row = `row "${escaped(toBuffer(key))}"`;
  return table.getSync(key)
    ? new SengiError('NO_SUCH_CELL', `${row} of table "${table.name}" has no such cell`)
    : new SengiError('NO_SUCH_ROW', `table "${table.name}" has no ${row}`);
}
