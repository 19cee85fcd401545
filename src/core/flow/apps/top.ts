// The lines or rows with the greatest number in one field: a name for rows, and for lines a place among tabs, from 1.
// By default it is the last, so this takes what `wordcount` prints. Where that field is empty, the record is passed over.
import { flow, SengiError } from '../api.js';

export default flow({ params: { n: 10, by: '', smallest: false } }, ({ read, params: { n, by, smallest } }) => {
  const fieldOf = (record: string | object): unknown => {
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
  const numberOf = (record: string | object): number | bigint => {
    const text = String(fieldOf(record)).trim();
    if (/^[-+]?\d{16,}$/.test(text)) return BigInt(text);
    if (Number.isNaN(Number(text))) throw new SengiError('BAD_VALUE', `"${text}" is not a number, in ${show(record)}`);
    return Number(text);
  };
  return read<string | object>()
    .filter((record) => String(fieldOf(record) ?? '').trim() !== '')
    .sortBy(numberOf, { descending: !smallest })
    .limit(n);
});

const show = (record: string | object): string =>
  (typeof record === 'string' ? record : Object.values(record).join()).slice(0, 200);
