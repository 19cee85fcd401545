// The built-in applications. Each is written on the public API alone, as a user's would be.
import type { Definition } from '../api.js';

export const APPS: Record<string, () => Promise<{ default: unknown }>> = {
  wordcount: () => import('./wordcount.js'),
  grep: () => import('./grep.js'),
  index: () => import('./inverted-index.js'),
  join: () => import('./join.js'),
  distinct: () => import('./distinct.js'),
  top: () => import('./top.js'),
};

export async function loadApp(name: string): Promise<Definition | undefined> {
  return Object.hasOwn(APPS, name) ? ((await APPS[name]!()).default as Definition) : undefined;
}
