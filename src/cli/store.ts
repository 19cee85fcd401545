import { Store } from '../core/dfs/store.js';
import { printable, printNotice } from './output.js';

/** The store that `--home` names, with its warnings going to standard error. The caller closes it. */
export async function openCommandStore(home: string | undefined): Promise<Store> {
  return new Store({
    home,
    onWarning: warningPrinter(),
    onCreate: (path) => printNotice(`Created a store in ${printable(path)}.`),
  });
}

export async function withStore<T>(home: string | undefined, work: (store: Store) => T | Promise<T>): Promise<T> {
  const store = await openCommandStore(home);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** Prints each warning once. */
function warningPrinter(): (message: string) => void {
  const seen = new Set<string>();
  return (message) => {
    if (!seen.has(message)) printNotice(`sengi: warning: ${printable(message)}`);
    seen.add(message);
  };
}
