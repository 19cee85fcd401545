// JSON in which integers of any size stay exact: those that a number cannot hold are read and written as bigints.
// Whoever stores numbers as text can have every number as it was written.
import { binaryText, toInteger, type Value } from './values.js';

/** An integer past 2^53 has 17 digits or more, or 16 that begin with 9. */
const MAY_HOLD_LONG_INTEGER = /(?:^|[\s,:[-])(?:\d{17}|9\d{15})/;
/** A double prints as it was written, unless it is long, has an exponent or a trailing zero, is tiny, or is -0. */
const MAY_HOLD_ALTERED_NUMBER = /(?:^|[\s,:[])(?:-0(?!\.)|-?(?:[\d.]{17}|9\d{15}|[\d.]+[eE]|\d+\.\d*0(?!\d)|0\.0{6}))/;
const QUOTE_ESCAPE_OR_NUMBER = /"|\\.|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;

/** A number that a double would alter, such as `1.50`. `stringifyJson` and `plainText` give it back as it was. */
export class WrittenNumber {
  [key: string]: Value;

  constructor(readonly text: string) {}
}

/** Throws a SyntaxError, as JSON.parse does. */
export function parseJson(text: string): Value {
  const value = JSON.parse(text);
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return value;
  return restoreNumbers(
    value,
    text,
    (token) => LONG_INTEGER.test(token),
    (token) => toInteger(BigInt(token)),
  );
}

/** Like `parseJson`, but a number is a WrittenNumber wherever its text would not survive. */
export function parseJsonAsWritten(text: string): Value {
  const value = JSON.parse(text);
  if (!MAY_HOLD_ALTERED_NUMBER.test(text)) return value;
  return restoreNumbers(
    value,
    text,
    (token) => String(Number(token)) !== token,
    (token) => new WrittenNumber(token),
  );
}

/** Parses `text` again with some numbers in quotes. The two then differ only where one has a double and the other its text. */
function restoreNumbers(
  value: Value,
  text: string,
  isAltered: (token: string) => boolean,
  revive: (token: string) => Value,
): Value {
  let inString = false;
  const withQuotes = text.replace(QUOTE_ESCAPE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return token !== '"' && !inString && isAltered(token) ? `"${token}"` : token;
  });
  const restore = (rounded: Value, quoted: Value): Value => {
    if (typeof rounded === 'number' && typeof quoted === 'string') return revive(quoted);
    if (typeof rounded === 'object' && rounded !== null) {
      const [target, source] = [rounded, quoted] as [Record<string, Value>, Record<string, Value>];
      for (const key of Object.keys(target)) target[key] = restore(target[key]!, source[key]!);
    }
    return rounded;
  };
  return withQuotes.length === text.length ? value : restore(value, JSON.parse(withQuotes));
}

/** Bytes become text with `\xNN` escapes. NaN and the infinities, which JSON lacks, become strings rather than null. */
export function stringifyJson(value: unknown): string {
  if (isPlain(value)) return JSON.stringify(value) ?? 'null';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return `"${value}"`;
  if (value instanceof WrittenNumber) return value.text;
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
  if (ArrayBuffer.isView(value) || value instanceof Map || value instanceof Set || value instanceof WrittenNumber)
    return false;
  for (const key in value) if (!isPlain((value as Record<string, unknown>)[key])) return false;
  return true;
}
