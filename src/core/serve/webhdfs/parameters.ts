import { SengiError } from '../../base/errors.js';
import type { Call } from './routes.js';

/** A request's query. As in Hadoop, names have no case, and an empty value is the same as none. */
export class Parameters {
  private readonly values = new Map<string, string>();

  constructor(url: string) {
    for (const [name, value] of new URL(url).searchParams) if (value) this.values.set(name.toLowerCase(), value);
  }

  text(name: string): string | undefined {
    return this.values.get(name);
  }

  flag(name: string): boolean {
    return this.matching(name, /^(true|false)$/i, 'true or false')?.toLowerCase() === 'true';
  }

  count(name: string): number | undefined {
    const text = this.matching(name, /^\d{1,19}$/, 'a whole number, 0 or more');
    return text === undefined ? undefined : Math.min(Number(text), Number.MAX_SAFE_INTEGER);
  }

  /** In milliseconds. -1 leaves a time as it is. */
  time(name: string): number | undefined {
    return this.text(name) === '-1' ? undefined : this.count(name);
  }

  mode(): number | undefined {
    const text = this.matching('permission', /^0*1?[0-7]{1,3}$/, 'octal, from 0 to 1777');
    return text === undefined ? undefined : Number.parseInt(text, 8);
  }

  destination(): string {
    return this.matching('destination', /^\//, 'an absolute path') ?? missing('destination');
  }

  private matching(name: string, pattern: RegExp, wanted: string): string | undefined {
    const text = this.text(name);
    if (text === undefined || pattern.test(text)) return text;
    throw new SengiError('USAGE', `Invalid value for webhdfs parameter "${name}": "${text}" is not ${wanted}`);
  }
}

/**
 * Hadoop's client puts a relative path under `/user/NAME`, and its name here is the token. That stands for the user's
 * own directory, also within a path in the trash, so such files land where sengi puts them and no name holds the token.
 */
export function storePath({ store, tokenAsName }: Pick<Call, 'store' | 'tokenAsName'>, path: string): string {
  const alias = `/user/${tokenAsName}/`;
  if (tokenAsName === undefined || !`${path}/`.includes(alias) || store.stat(alias)) return path;
  return `${path}/`.replace(alias, () => `${store.userDirectory}/`).slice(0, -1);
}

export function missing(name: string): never {
  throw new SengiError('USAGE', `the webhdfs parameter "${name}" is missing`);
}
