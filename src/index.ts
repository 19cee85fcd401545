export type {
  Attributes,
  ByteRange,
  ByteSource,
  CopyOptions,
  FileHandle,
  FileReader,
  FileStatus,
  FileStore,
  ListOptions,
  MkdirOptions,
  NewEntry,
  RemoveOptions,
  StoreOptions,
  StoreSpace,
  Transaction,
  TransferOptions,
  Usage,
  WriteFilesOptions,
  WriteOptions,
} from './core/dfs/api.js';
export * from './core/flow/api.js';
export { Trash } from './core/io/shell/trash.js';
export { globStore } from './core/io/store-file-system.js';
export type { ExportOptions } from './core/io/table-export.js';
export { ReadStats } from './core/lsm/sstable.js';
export type * from './core/table/api.js';
export type { JobSettings, SparkSettings } from './library-job.js';
export { type JobResult, type RunOptions, runJob } from './run-job.js';
export { type SqlOptions, sql } from './sql.js';
export { type OpenStoreOptions, openStore, type SengiStore } from './store.js';
export type { ImportOptions, ImportResult, SengiTables } from './table-files.js';
