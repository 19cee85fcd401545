export { SengiError } from './core/base/errors.js';
export { openStore } from './core/dfs/store.js';
