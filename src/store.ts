// The store as the library offers it: its files and its tables.
import type { FileStore, StoreOptions } from './core/dfs/api.js';
import { Store } from './core/dfs/store.js';
import type { TablesOptions } from './core/table/api.js';
import { type SengiTables, TablesWithFiles } from './table-files.js';

export interface SengiStore extends FileStore {
  readonly tables: SengiTables;
}

export interface OpenStoreOptions extends StoreOptions, TablesOptions {}

/** Reads nothing yet. A store that does not exist reads as empty, and the first write creates it. */
export async function openStore(options: OpenStoreOptions = {}): Promise<SengiStore> {
  return new StoreWithTables(options);
}

class StoreWithTables extends Store implements SengiStore {
  readonly tables: TablesWithFiles;

  constructor(options: OpenStoreOptions) {
    super(options);
    this.tables = new TablesWithFiles(this, options);
  }

  override close(): Promise<void> {
    return this.tables.close().finally(() => super.close());
  }
}
