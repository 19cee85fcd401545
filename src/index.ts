export { SengiError } from './core/base/errors.js';
export { openStore } from './core/dfs/store.js';
export { Trash } from './core/io/shell/trash.js';
export { globStore } from './core/io/store-file-system.js';
