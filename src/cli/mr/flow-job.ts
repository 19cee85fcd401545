// `mr run` for a job or flow in TypeScript, the user's own or a built-in one.

import { Flags, type Interfaces } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';
import { parseSize } from '../../core/base/units.js';
import type { Job } from '../../core/engine/job.js';
import { APPS, loadApp } from '../../core/flow/apps/index.js';
import type { Codec } from '../../core/formats/compression.js';
import { FORMATS } from '../../core/formats/format.js';
import { assignments, exactTextFlag, footerFlag } from '../flags.js';
import { printLines } from '../output.js';

const helpGroup = 'TYPESCRIPT JOB';
const repeated = { multiple: true, multipleNonGreedy: true, helpGroup } as const;
const format = Flags.option({ options: FORMATS, helpGroup });

export const flowFlags = {
  param: Flags.string({ ...repeated, char: 'p', summary: 'A parameter of the job', helpValue: 'NAME=VALUE' }),
  'side-file': Flags.string({ ...repeated, summary: 'A file that every task can read', helpValue: 'NAME=PATH' }),
  'input-format': format({ summary: 'Default: by extension, and otherwise text' }),
  'output-format': format({ summary: 'Default: by the extension of --output, and otherwise text' }),
  encoding: Flags.string({ summary: 'Of the input, if it is not UTF-8', helpValue: 'NAME', helpGroup }),
  header: Flags.boolean({ summary: 'Whether the first row of CSV input names its fields', allowNo: true, helpGroup }),
  footer: { ...footerFlag, helpGroup },
  'exact-text': { ...exactTextFlag, helpGroup },
  explain: Flags.boolean({ summary: 'Print the stages, and run nothing', helpGroup }),
};

export type FlowFlags = Partial<Interfaces.InferredFlags<typeof flowFlags>> & {
  input?: string[] | undefined;
  output?: string | undefined;
  overwrite?: boolean;
  reducers?: number | undefined;
  separator?: string | undefined;
  compress?: Codec | undefined;
  'split-size'?: string | undefined;
};

export const isJobFile = (name: string): boolean => /\.[cm]?[jt]sx?$/.test(name);

/** `args` are the job's name or file, and then values for its parameters. */
export function flowJob([name, ...positional]: readonly string[], flags: FlowFlags): (job: Job) => Promise<void> {
  if (!Object.hasOwn(APPS, name!) && !isJobFile(name!)) {
    throw new SengiError('USAGE', `"${name}" is neither a built-in job nor a file of TypeScript or JavaScript`, {
      remedy: `The built-in jobs are sort, ${Object.keys(APPS).join(', ')}. For a script, use --mapper.`,
    });
  }
  const splitBytes = flags['split-size'] === undefined ? undefined : parseSize(flags['split-size']);
  const { encoding, separator, header, footer, 'exact-text': exactText } = flags;
  const read = { format: flags['input-format'], encoding, separator, header, footer, exactText, splitBytes };
  const run = {
    inputs: flags.input ?? ['-'],
    output: flags.output ?? '-',
    params: assignments('--param', flags.param, 'true'),
    positional,
    sideFiles: assignments('--side-file', flags['side-file']),
    partitions: flags.reducers,
    read,
    save: { format: flags['output-format'], compress: flags.compress, overwrite: flags.overwrite, exactText },
    explanation: flags.explain ? [] : undefined,
  };
  return async (job) => {
    const { loadDefinition, linesOfResult, runDefinition } = await import('../../core/flow/index.js');
    const definition = (await loadApp(name!)) ?? (await loadDefinition(name!, job.storage.scratchPath('job')));
    const result = await runDefinition(job, definition, run);
    await printLines(run.explanation ?? linesOfResult(result));
  };
}
