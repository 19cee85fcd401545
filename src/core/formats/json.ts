// JSON in which integers of any size stay exact: those that a number cannot hold are read and written as bigints.
import { binaryText, toInteger, type Value } from './values.js';

/** An integer past 2^53 has 17 digits or more, or 16 that begin with 9. */
const MAY_HOLD_LONG_INTEGER = /(?:^|[\s,:[-])(?:\d{17}|9\d{15})/;
const QUOTE_ESCAPE_OR_NUMBER = /"|\\.|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;

/** Throws a SyntaxError, as JSON.parse does. */
export function parseJson(text: string): Value {
  const value = JSON.parse(text);
  return MAY_HOLD_LONG_INTEGER.test(text) ? restoreIntegers(value, JSON.parse(quoteLongIntegers(text))) : value;
}

function quoteLongIntegers(text: string): string {
  let inString = false;
  return text.replace(QUOTE_ESCAPE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return !inString && LONG_INTEGER.test(token) ? `"${token}"` : token;
  });
}

/** The two differ only where one has a rounded number and the other its digits. */
function restoreIntegers(rounded: Value, quoted: Value): Value {
  if (typeof rounded === 'number' && typeof quoted === 'string') return toInteger(BigInt(quoted));
  if (typeof rounded === 'object' && rounded !== null) {
    const [target, source] = [rounded, quoted] as [Record<string, Value>, Record<string, Value>];
    for (const key of Object.keys(target)) target[key] = restoreIntegers(target[key]!, source[key]!);
  }
  return rounded;
}

/** Bytes become text with `\xNN` escapes. NaN and the infinities, which JSON lacks, become strings rather than null. */
export function stringifyJson(value: unknown): string {
  if (isPlain(value)) return JSON.stringify(value) ?? 'null';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return `"${value}"`;
  if (value instanceof Uint8Array) return JSON.stringify(binaryText(value));
  if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value))
    return `[${Array.from(value as unknown[], stringifyJson).join(',')}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value as object);
  const members = entries.filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(String(key))}:${stringifyJson(member)}`).join(',')}}`;
}

/** Whether JSON.stringify, which is several times faster, would lose nothing. */
function isPlain(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (Array.isArray(value)) return value.every(isPlain);
  if (ArrayBuffer.isView(value) || value instanceof Map || value instanceof Set) return false;
  for (const key in value) if (!isPlain((value as Record<string, unknown>)[key])) return false;
  return true;
}
