// Finds a field's column in a file, and converts its values to the field's type.
import { ColumnBatch, deferred, listed, type Vector } from '../../formats/column-batch.js';
import { parseJson, stringifyJson } from '../../formats/json.js';
import { JsonBatch } from '../../formats/text/json-batch.js';
import type { Value } from '../../formats/values.js';
import type { FileBatch } from '../../io/read-rows.js';
import { sameName } from '../bind/scope.js';
import { type Conversion, conversion, fromJson } from '../functions/casts.js';
import { jsonFitter } from '../sources/profile.js';
import { commonType, isTemporal, STRING, sameType, type Type, typeOfFileColumn } from '../types.js';
import type { FileOrigin, StoredField } from './kernel-spec.js';
import { fastReader, Misfit, textParser } from './text-fields.js';

/** Such a column may hold more digits than a double does. */
export const hasDeclaredDecimal = (fields: readonly StoredField[]): boolean =>
  fields.some(({ type, isInferred }) => type.kind === 'decimal' && !isInferred);

/** A name matches in any case, unless that is all that tells it from another. */
export function placeOf({ name, hasTwin }: StoredField, { layout }: Pick<FileBatch, 'layout'>): number {
  const exact = layout?.columns.findIndex((column) => column.name === name) ?? -1;
  return exact >= 0 || hasTwin || !layout ? exact : layout.columns.findIndex((column) => sameName(column.name, name));
}

export function columnReader(field: StoredField, first: FileBatch, origin: FileOrigin): (found: FileBatch) => Vector {
  const stored = first.layout?.columns[placeOf(field, first)];
  const name = stored?.name ?? field.name;
  const convert = converterFor(field, first, origin);
  const fitted = (given: Value, row: number): Value => {
    const value = given === null || !convert ? given : convert(given);
    if (value === undefined) throw new Misfit(row, field, stringifyJson(given));
    return value;
  };
  return ({ batch }) => {
    if (batch instanceof JsonBatch) return deferred(memberReader(batch, name, field.type, fitted));
    if (!convert) return batch instanceof ColumnBatch ? batch.vector(name) : listed(batch.column(name));
    const values = batch.column(name);
    const converted = new Array<Value>(values.length);
    for (let row = 0; row < values.length; row++) converted[row] = fitted(values[row]!, row);
    return listed(converted);
  };
}

/** Numbers, and the strings of dates and times, are read straight from their bytes if they have the usual spelling. */
function memberReader(
  batch: JsonBatch,
  name: string,
  type: Type,
  fitted: (value: Value, row: number) => Value,
): (row: number) => Value {
  const [read, first, second] = fastReader(type);
  const parse = batch.parserOf(name);
  if (!read) return (row) => fitted(parse(row), row);
  const { bytes, scanner } = batch;
  const { bounds, stride } = scanner;
  const [place, quotes] = [2 * scanner.slotOf(name), isTemporal(type) ? 1 : 0];
  return (row) => {
    const i = row * stride + place;
    const value = read(bytes, bounds[i]! + quotes, bounds[i + 1]! - quotes, first!, second!) ?? fitted(parse(row), row);
    return value === 0 ? 0 : value; // As `fromJson` has it, there is no -0.
  };
}

/** Undefined if the values are right as they come. */
function converterFor(field: StoredField, first: FileBatch, origin: FileOrigin): Conversion | undefined {
  const { type, isInferred } = field;
  const stored = first.layout?.columns[placeOf(field, first)];
  if (stored?.type) {
    const from = typeOfFileColumn(stored);
    if (sameType(from, type)) return undefined;
    return (
      ((!isInferred || sameType(commonType(from, type) ?? STRING, type)) && conversion(from, type)) || (() => undefined)
    );
  }
  if (first.layout?.format === 'jsonl') {
    const convert = jsonConverter(field, origin);
    if (!hasDeclaredDecimal(origin.fields)) return type.kind === 'json' ? undefined : convert;
    if (type.kind === 'decimal' && !isInferred) {
      const ofNumeral = fromJson(type);
      return (value) => (typeof value === 'string' ? convert(value) : ofNumeral(stringifyJson(value)));
    }
    return (value) => convert(typeof value === 'object' ? parseJson(stringifyJson(value)) : value);
  }
  const parse = textParser(field, origin);
  if (type.kind === 'binary') return (value) => Buffer.from(value as string);
  return (value) => (typeof value === 'string' ? parse(value) : undefined);
}

function jsonConverter(field: StoredField, origin: FileOrigin): Conversion {
  const { type, isInferred } = field;
  const [fits, convert] = [jsonFitter(type), fromJson(type)];
  if (!isInferred && type.kind !== 'json' && type.kind !== 'array') {
    const parse = textParser(field, origin);
    return (value) => (typeof value === 'string' ? parse(value) : convert(value));
  }
  if (!isInferred || !origin.isSampled || type.kind === 'json') return convert;
  if (type.kind === 'string') return (value) => (typeof value === 'string' ? value : undefined);
  return (value) => (fits(value) ? convert(value) : undefined);
}
