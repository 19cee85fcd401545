// The Java classes that sengi stands in for. Any other is refused by name.
import { SengiError } from '../../base/errors.js';

const HADOOP = 'org.apache.hadoop.';

/** By role, then by name within Hadoop's package. */
const CLASSES = {
  'input format': {
    'mapred.TextInputFormat': 'text',
    'mapred.KeyValueTextInputFormat': 'key-value',
    'mapred.lib.NLineInputFormat': 'n-line',
  },
  'output format': { 'mapred.TextOutputFormat': 'text', 'mapred.lib.NullOutputFormat': 'null' },
  mapper: { 'mapred.lib.IdentityMapper': 'identity', 'mapred.lib.FieldSelectionMapReduce': 'field-selection' },
  combiner: {
    'mapred.lib.IdentityReducer': 'identity',
    'mapred.lib.FieldSelectionMapReduce': 'field-selection',
    'mapred.lib.aggregate.ValueAggregatorCombiner': 'aggregate',
  },
  reducer: {
    'mapred.lib.IdentityReducer': 'identity',
    'mapred.lib.FieldSelectionMapReduce': 'field-selection',
    'mapred.lib.aggregate.ValueAggregatorReducer': 'aggregate',
  },
  partitioner: { 'mapred.lib.HashPartitioner': 'hash', 'mapred.lib.KeyFieldBasedPartitioner': 'fields' },
  comparator: {
    'mapred.lib.KeyFieldBasedComparator': 'fields',
    'mapreduce.lib.partition.KeyFieldBasedComparator': 'fields',
    'io.Text$Comparator': 'bytes',
  },
  codec: {
    'io.compress.DefaultCodec': 'deflate',
    'io.compress.DeflateCodec': 'deflate',
    'io.compress.BZip2Codec': 'bzip2',
    'io.compress.GzipCodec': 'gzip',
    'io.compress.ZStandardCodec': 'zstd',
  },
  'key or value type': { 'io.Text': 'text', 'io.LongWritable': 'long' },
} as const;

type Role = keyof typeof CLASSES;
type StandIn<R extends Role> = (typeof CLASSES)[R][keyof (typeof CLASSES)[R]];

/** An input format may also go by its simple name. */
export function standInFor<R extends Role>(role: R, name: string): StandIn<R> {
  const classes = Object.entries(CLASSES[role]);
  const isNamed = (known: string): boolean =>
    name.trim() === HADOOP + known || (role === 'input format' && known.endsWith(`.${name}`));
  const found = classes.find(([known]) => isNamed(known));
  if (found) return found[1] as StandIn<R>;
  throw unsupported(`the ${role} ${name}`, `It has ${classes.map(([known]) => HADOOP + known).join(', ')}.`);
}

export const looksLikeClass = (text: string): boolean => /^([a-z_]\w*\.)+[A-Z][\w$]*$/.test(text);

export function unsupported(what: string, remedy: string): SengiError {
  return new SengiError('UNSUPPORTED', `sengi runs no Java, and has nothing in place of ${what}`, { remedy });
}
