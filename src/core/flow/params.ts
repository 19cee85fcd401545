import { SengiError } from '../base/errors.js';
import type { ParamSpecs } from './define.js';

/** The parameters' values. Those from a command line are strings, and take the type of their default. */
export function resolveParams(
  specs: ParamSpecs,
  given: Record<string, unknown>,
  positional: readonly string[],
): object {
  const names = Object.keys(specs);
  refuseUnknown('parameter', Object.keys(given), names);
  const unnamed = names.filter((name) => !Object.hasOwn(given, name));
  if (positional.length > unnamed.length) {
    throw new SengiError('USAGE', `the job has no parameter for "${positional[unnamed.length]}"`, {
      remedy: 'Name input files with --input.',
    });
  }
  const entries = names.map((name) => {
    const spec = specs[name]!;
    const value = (Object.hasOwn(given, name) ? given[name] : positional[unnamed.indexOf(name)]) ?? spec;
    if (typeof value === 'function') {
      throw new SengiError('USAGE', `the job needs the parameter "${name}"`, { remedy: `Add --param ${name}=VALUE.` });
    }
    return [name, convert(name, value, typeof (typeof spec === 'function' ? spec() : spec))];
  });
  return Object.freeze(Object.fromEntries(entries));
}

export function refuseUnknown(what: string, given: readonly string[], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new SengiError('USAGE', `the job has no ${what} "${unknown}"`, {
    remedy: known.length > 0 ? `It has: ${known.join(', ')}.` : `It declares no ${what}s.`,
  });
}

function convert(name: string, value: unknown, type: string): unknown {
  if (typeof value === type) return value;
  const text = String(value).trim();
  if (type === 'number' && text !== '' && !Number.isNaN(Number(text))) return Number(text);
  if (type === 'boolean' && /^(true|yes|1|false|no|0)$/i.test(text)) return /^[ty1]/i.test(text);
  throw new SengiError(
    'USAGE',
    `the parameter "${name}" must be ${type === 'boolean' ? 'true or false' : `a ${type}`}, not "${value}"`,
  );
}
