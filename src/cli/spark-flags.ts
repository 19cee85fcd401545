import { Flags, type Interfaces } from '@oclif/core';
import { SengiError } from '../core/base/errors.js';
import { secretAmong } from '../core/engine/spark/secrets.js';
import type { SparkOptions } from '../core/engine/spark/spark-submit.js';
import { assignments } from './flags.js';
import { printable, printNotice } from './output.js';

const helpGroup = 'SPARK';
const repeatable = { multiple: true, multipleNonGreedy: true, helpGroup } as const;

export const sparkFlags = {
  engine: Flags.option({
    summary: 'Where tasks run (default: local)',
    options: ['local', 'spark'] as const,
    helpGroup,
  })(),
  master: Flags.string({
    summary: 'As for spark-submit: spark://HOST:PORT, yarn, k8s://…',
    helpValue: 'URL',
    helpGroup,
  }),
  'spark-conf': Flags.string({ summary: 'A Spark setting; may be repeated', helpValue: 'NAME=VALUE', ...repeatable }),
  'spark-properties': Flags.string({ summary: 'A file of Spark settings', helpValue: 'FILE', helpGroup }),
  'spark-log': Flags.string({ summary: "Append the log of Spark's driver to a file", helpValue: 'FILE', helpGroup }),
  ship: Flags.string({
    summary: 'A local file or directory for the executors, beyond those that scripts name; may be repeated',
    helpValue: 'PATH',
    ...repeatable,
  }),
};

export type SparkFlags = Partial<Interfaces.InferredFlags<typeof sparkFlags>>;

/** Undefined for a job that runs on this machine. */
export function sparkOptionsOf(
  flags: SparkFlags & { workers?: number | undefined; 'backup-tasks'?: boolean | undefined },
): SparkOptions | undefined {
  const { engine, master, ship = [], 'spark-conf': settings = [] } = flags;
  const secret = secretAmong(settings);
  if (secret) {
    throw new SengiError('USAGE', `${secret} must not be set on a command line, where others can see it`, {
      remedy: 'Put it in a file, and name that with --spark-properties.',
    });
  }
  if (engine !== 'spark') {
    const stray = Object.keys(sparkFlags).find((name) => name in flags && name !== 'engine');
    if (stray && !engine) throw new SengiError('USAGE', `--${stray} is for Spark`, { remedy: 'Add --engine spark.' });
    return undefined;
  }
  if (flags.workers !== undefined) {
    throw new SengiError('USAGE', '--workers is for jobs on this machine', {
      remedy: 'On Spark, set spark.cores.max or spark.executor.instances with --spark-conf.',
    });
  }
  assignments('--spark-conf', settings);
  return {
    master,
    settings: flags['backup-tasks'] ? ['spark.speculation=true', ...settings] : settings,
    ship,
    propertiesFile: flags['spark-properties'],
    logFile: flags['spark-log'],
    onNotice: (message) => printNotice(`sengi: ${printable(message)}`),
  };
}
