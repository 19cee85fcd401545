// Elements as lines of text. A string is the line itself, and so are bytes. An array is fields with tabs between, where
// a tuple in first place is spread, since it is a key. A field that is an object or an array is JSON.
import { NEWLINE } from '../../formats/lines.js';
import { decodeText, encodeText } from '../../formats/text/lossless.js';
import { plainText, type Value } from '../../formats/values.js';
import { BadValueError } from '../codec/bad-value.js';
import { BATCH_BYTES, type Batches } from './user-code.js';

/** Bytes up to this length go out among the strings, which costs less than a piece of their own. */
const SHORT_BYTES = 1024;

export async function* textOf(input: Batches): AsyncGenerator<Uint8Array> {
  let text = '';
  for await (const batch of input) {
    for (let i = 0; i < batch.length; i++) {
      const element = batch[i];
      if (element instanceof Uint8Array && element.length > SHORT_BYTES) {
        yield Buffer.concat([encodeText(text), element, Buffer.of(NEWLINE)]);
        text = '';
        continue;
      }
      text += `${element instanceof Uint8Array ? decodeText(Buffer.from(element)) : lineOf(element)}\n`;
      if (text.length < BATCH_BYTES) continue;
      yield encodeText(text);
      text = '';
    }
  }
  if (text !== '') yield encodeText(text);
}

export function lineOf(element: unknown): string {
  if (!Array.isArray(element)) return fieldOf(element);
  let line = Array.isArray(element[0]) ? element[0].map(fieldOf).join('\t') : fieldOf(element[0]);
  for (let i = 1; i < element.length; i++) line += `\t${fieldOf(element[i])}`;
  return line;
}

function fieldOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return `${value}`;
  if (typeof value === 'function' || value instanceof Promise) throw new BadValueError(value, 'output must be data');
  return value === null || value === undefined ? '' : plainText(value as NonNullable<Value>);
}

/** For what a flow returns in place of a dataset: an array has a line for each element. */
export function linesOfResult(result: unknown): string[] {
  return result === undefined ? [] : (Array.isArray(result) ? result : [result]).map(lineOf);
}
