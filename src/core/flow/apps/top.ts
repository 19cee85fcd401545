// The lines or rows with the greatest number in one field: a name for rows, and for lines a place among tabs, from 1.
// By default it is the last, so this takes what `wordcount` prints. Where that field is empty, the record is passed over.
import { flow, SengiError } from '../api.js';

export default flow({ params: { n: 10, by: '', smallest: false } }, ({ read, params: { n, by, smallest } }) => {
  const fieldOf = (record: string | object): unknown => {
    if (by === '' && typeof record === 'string') return record.slice(record.lastIndexOf('\t') + 1);
    const fields = typeof record === 'string' ? record.split('\t') : Object.values(record);
    if (by === '') return fields.at(-1);
    const field =
      Object.hasOwn(Object(record), by) && typeof record !== 'string'
        ? Reflect.get(record, by)
        : fields[Number(by) - 1];
    if (field === undefined && record !== '')
      throw new SengiError('BAD_VALUE', `there is no field "${by}" in ${show(record)}`);
    return field;
  };
  const numberOf = (record: string | object): number | bigint | null => {
    const text = String(fieldOf(record) ?? '').trim();
    if (text === '') return null;
    if (text.length >= 16 && /^[-+]?\d{16,}$/.test(text)) return BigInt(text);
    const number = Number(text);
    if (Number.isNaN(number)) throw new SengiError('BAD_VALUE', `"${text}" is not a number, in ${show(record)}`);
    return number;
  };
  return read<string | object>()
    .map((record) => [numberOf(record), record] as const)
    .filter((pair) => pair[0] !== null)
    .sortBy((pair) => pair[0], { descending: !smallest })
    .limit(n)
    .map((pair) => pair[1]);
});

const show = (record: string | object): string =>
  (typeof record === 'string' ? record : Object.values(record).join()).slice(0, 200);
