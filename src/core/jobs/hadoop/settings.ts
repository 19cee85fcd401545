// What a command line and its properties ask for, in sengi's terms. A property is read only where it has an effect.
import type { TaskPolicy } from '../../engine/plan.js';
import { wholeFields } from '../keys/fields.js';
import type { Script } from '../scripts/run-script.js';
import { checkReducerCount } from '../streaming/plan.js';
import { looksLikeClass, standInFor, unsupported } from './classes.js';
import { badUsage, type Options } from './command-line.js';
import { commandScript } from './commands.js';
import type { Configuration } from './configuration.js';
import { parseFieldSelection } from './field-selection.js';
import { parseKeyOptions } from './key-options.js';
import type { Shipped } from './shipped-files.js';
import type { MapArgs, Mapper, OutputFormat, Partitioning, Reducer, ShuffleLayout } from './spec.js';

type Side = 'map' | 'reduce';

const ATTEMPTS = 4;
const IDLE_TIMEOUT_MS = 600_000;

export class Settings {
  readonly inputFormat: 'text' | 'key-value' | 'n-line';
  readonly reducers: number;

  constructor(
    private readonly options: Options,
    private readonly conf: Configuration,
    private readonly warn: (message: string) => void,
  ) {
    this.refuseOtherFormats();
    this.inputFormat = standInFor('input format', this.option('inputformat') ?? 'TextInputFormat');
    const count = this.option('numReduceTasks');
    if (count !== undefined) conf.set('mapreduce.job.reduces', count);
    if (this.option('reducer') === 'NONE') conf.set('mapreduce.job.reduces', 0);
    this.reducers = conf.integer('mapreduce.job.reduces', 1);
    checkReducerCount(this.reducers);
  }

  input(mapper: Mapper): MapArgs['input'] {
    const isText = this.inputFormat === 'text';
    const name = 'mapreduce.input.keyvaluelinerecordreader.key.value.separator';
    return {
      separator: this.inputFormat === 'key-value' ? (this.conf.get(name) || '\t').charCodeAt(0) & 0xff : undefined,
      ignoresKey: mapper.kind === 'command' ? this.conf.boolean('stream.map.input.ignoreKey', isText) : isText,
    };
  }

  output(): OutputFormat {
    const { conf } = this;
    const format = this.option('outputformat');
    const name = 'mapreduce.output.fileoutputformat.compress';
    const codec =
      conf.boolean(name, false) && (conf.get(`${name}.codec`) ?? 'org.apache.hadoop.io.compress.DefaultCodec');
    return {
      kind: format ? standInFor('output format', format) : 'text',
      separator: conf.get('mapreduce.output.textoutputformat.separator') ?? '\t',
      codec: codec ? standInFor('codec', codec) : undefined,
      isLazy: this.options.has('lazyOutput'),
    };
  }

  steps(shipped: Shipped): { mapper: Mapper; combiner: Reducer | undefined; reducer: Reducer | undefined } {
    const mapper = this.step('mapper', shipped) as Mapper;
    if (this.reducers === 0) return { mapper, combiner: undefined, reducer: undefined };
    if (this.option('reducer')?.toLowerCase() === 'aggregate') {
      return { mapper, combiner: { kind: 'aggregate' }, reducer: { kind: 'aggregate' } };
    }
    const combiner = this.step('combiner', shipped);
    return {
      mapper,
      combiner: combiner.kind === 'identity' ? undefined : combiner,
      reducer: this.step('reducer', shipped),
    };
  }

  shuffle(mapper: Mapper, combiner: Reducer | undefined, reducer: Reducer): ShuffleLayout {
    const { conf, reducers: partitions } = this;
    const hasOffsetKeys = mapper.kind === 'identity' && this.inputFormat !== 'key-value';
    const comparator = conf.get('mapreduce.job.output.key.comparator.class');
    let order: ShuffleLayout['order'] = {
      separator: '\t',
      keys: hasOffsetKeys ? [{ ...wholeFields(1, 0), numeric: true }] : [],
    };
    if (comparator && standInFor('comparator', comparator) === 'fields') {
      order = { separator: this.fieldSeparator(), keys: this.keyOptions('keycomparator') };
    }
    const command = [reducer, combiner].find((step) => step?.kind === 'command');
    const mayChangeKeys = combiner !== undefined && combiner.kind !== 'aggregate';
    return {
      partitions,
      partitioning: this.partitioning() ?? { kind: hasOffsetKeys ? 'offset' : 'bytes' },
      order,
      separator: command?.inputSeparator ?? '\t',
      isKeyed: order.keys.length > 0 || (mayChangeKeys && partitions > 1),
    };
  }

  policy(side: Side): TaskPolicy {
    const { conf } = this;
    const timeoutMs = conf.integer('mapreduce.task.timeout', IDLE_TIMEOUT_MS);
    return {
      attempts: conf.integer(`mapreduce.${side}.maxattempts`, ATTEMPTS),
      backups: conf.boolean(`mapreduce.${side}.speculative`, true),
      idleTimeoutMs: timeoutMs > 0 ? timeoutMs : undefined,
    };
  }

  /** The first one counts. */
  private option(name: string): string | undefined {
    return this.options.get(name)?.[0];
  }

  private refuseOtherFormats(): void {
    const { conf } = this;
    const reader = this.option('inputreader');
    if (reader)
      throw unsupported(`the record reader ${reader.split(',')[0]}`, 'Have the mapper gather lines into records.');
    const streams = ['map.input', 'map.output', 'reduce.input', 'reduce.output'].map((name) =>
      conf.get(`stream.${name}`),
    );
    const format = [this.option('io'), ...streams].find((name) => name && name.toLowerCase() !== 'text');
    if (format) throw unsupported(`the ${format} protocol`, 'Have the scripts read and print lines of text.');
    if (conf.get('textinputformat.record.delimiter') !== undefined) {
      throw unsupported('textinputformat.record.delimiter', 'Have the mapper gather lines into records.');
    }
    for (const name of ['map.output.key', 'map.output.value', 'job.output.key', 'job.output.value']) {
      const type = conf.get(`mapreduce.${name}.class`);
      if (type) standInFor('key or value type', type);
    }
  }

  private step(role: 'mapper' | 'combiner' | 'reducer', shipped: Shipped): Reducer {
    const { conf } = this;
    const side = role === 'mapper' ? 'map' : 'reduce';
    const text = this.option(role) ?? conf.get(`mapred.${role}.class`);
    if (text === undefined) return { kind: 'identity' };
    if (looksLikeClass(text) && !shipped.files.has(text)) {
      const kind = standInFor(role, text);
      if (kind !== 'field-selection') return { kind };
      const fields = conf.get(`mapreduce.fieldsel.${side}.output.key.value.fields.spec`) ?? '0-:';
      return parseFieldSelection(fields, conf.get('mapreduce.fieldsel.data.field.separator') ?? '\t');
    }
    const env = this.variables(role === 'reducer' ? 'reduce' : 'map');
    return {
      kind: 'command',
      script: commandScript(role, text, shipped, env, !conf.boolean('stream.non.zero.exit.is.failure', true)),
      inputSeparator: conf.get(`stream.${side}.input.field.separator`) ?? '\t',
      output: {
        separator: conf.get(`stream.${side}.output.field.separator`) ?? '\t',
        fields: conf.integer(`stream.num.${side}.output.key.fields`, 1),
      },
    };
  }

  /** Hadoop joins the `-cmdenv` settings with spaces and cuts them apart again. */
  private variables(side: Side): Script['env'] {
    const given = this.options.get('cmdenv') ?? [];
    for (const setting of given) {
      if (!/^[^= ]+=/.test(setting)) throw badUsage(`-cmdenv takes NAME=VALUE, not "${setting}"`);
      if (setting.includes(' ')) this.warn(`-cmdenv ${setting.split('=', 1)[0]} ends at its first space, as on Hadoop`);
    }
    const inherited = this.conf.get(`mapreduce.${side}.env`) ?? this.conf.get('mapred.child.env') ?? '';
    const expanded = inherited.replace(/\$(\w+)/g, (_, name) => process.env[name] ?? '');
    const settings = [...expanded.split(/,(?=\s*\w+=)/), ...given.join(' ').split(' ')];
    return Object.fromEntries(
      settings.map((text) => /^\s*([^=]+)=(.*)$/s.exec(text)?.slice(1)).filter((pair) => pair !== undefined),
    );
  }

  private partitioning(): Partitioning | undefined {
    const { conf } = this;
    const name = this.option('partitioner') ?? conf.get('mapred.partitioner.class');
    if (name === undefined || standInFor('partitioner', name) === 'hash') return undefined;
    const separator = this.fieldSeparator();
    const count = conf.integer('num.key.fields.for.partition', -1);
    const ranges = count < 0 ? this.keyOptions('keypartitioner') : count === 0 ? [] : [wholeFields(1, count)];
    return ranges.length > 0 ? { kind: 'fields', separator, ranges } : { kind: 'string' };
  }

  private fieldSeparator(): string {
    return this.conf.get('mapreduce.map.output.key.field.separator') || '\t';
  }

  private keyOptions(of: 'keycomparator' | 'keypartitioner'): ShuffleLayout['order']['keys'] {
    return parseKeyOptions(this.conf.get(`mapreduce.partition.${of}.options`) ?? '', this.warn);
  }
}
