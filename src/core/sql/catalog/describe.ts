// A catalog's entry as the statement that would create it.
import { type Field, typeText } from '../types.js';
import type { Entry } from './catalog.js';

const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const character = (char: string): string =>
  char === '\\' ? "'\\\\'" : char < ' ' ? `'\\${char.charCodeAt(0).toString(8).padStart(3, '0')}'` : quoted(char);
const identifier = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
const definitions = (fields: readonly Field[]): string =>
  fields.map(({ name, type }) => `${identifier(name)} ${typeText(type)}`).join(', ');

export function definitionOf(entry: Entry): string[] {
  if (entry.kind === 'view')
    return [
      `CREATE ${entry.isTemporary ? 'TEMPORARY ' : ''}VIEW ${entry.name}${entry.columns.length > 0 ? ` (${entry.columns.map(identifier).join(', ')})` : ''} AS`,
      ...entry.text.split('\n'),
    ];
  const { name, isExternal, columns, partitionColumns, format, text, location } = entry;
  const isText = format === 'textfile';
  const properties = [
    text.skipLines && `'skip.header.line.count' = '${text.skipLines}'`,
    text.footer === false && "'skip.footer.line.count' = '0'",
  ].filter(Boolean);
  return [
    `CREATE ${isExternal ? 'EXTERNAL ' : ''}TABLE ${name} (${definitions(columns)})`,
    partitionColumns.length > 0 && `PARTITIONED BY (${definitions(partitionColumns)})`,
    (isText || format === 'csv') && `ROW FORMAT DELIMITED FIELDS TERMINATED BY ${character(text.separator)}`,
    isText && text.escape && `  ESCAPED BY ${character(text.escape)}`,
    isText && text.items !== '\x02' && `  COLLECTION ITEMS TERMINATED BY ${character(text.items)}`,
    isText && text.keys !== '\x03' && `  MAP KEYS TERMINATED BY ${character(text.keys)}`,
    isText && text.nullText !== '\\N' && `  NULL DEFINED AS ${quoted(text.nullText)}`,
    `STORED AS ${format.toUpperCase()}`,
    isExternal && `LOCATION ${quoted(location.prefix + location.path)}`,
    properties.length > 0 && `TBLPROPERTIES (${properties.join(', ')})`,
  ].filter((line) => typeof line === 'string');
}
