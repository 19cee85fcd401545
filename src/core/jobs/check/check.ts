// Runs a streaming job on a sample in several ways that must not matter. Each trial differs from the run that it is
// compared with in one thing only, so a changed answer names its cause.
import { join } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { MIB } from '../../base/units.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { TaskError } from '../../engine/attempt.js';
import type { Job } from '../../engine/job.js';
import { findInputs, type InputFile } from '../../io/inputs.js';
import { storedBytes, wholeFile } from '../../io/splits.js';
import type { Script } from '../scripts/run-script.js';
import { checkOptions, planOverFiles, type StreamingJob } from '../streaming/plan.js';
import { type Comparison, compareAnswers } from './compare.js';
import { sampleFiles, scratchFile } from './sample.js';

export type Trial = 'repeat' | 'splits' | 'reducers' | 'value-order' | 'combiner';

export type Finding = { trial: Trial } & (Comparison | { verdict: 'fails'; error: string });

export interface CheckReport {
  sampleBytes: number;
  outputLines: number;
  /** If a repeat changes the answer, nothing else is tried. */
  findings: Finding[];
}

/** Two counts each, since any one may happen to cut the sample harmlessly. */
const SPLIT_COUNTS = [2, 7];
const REDUCER_COUNTS = [2, 5];

export async function checkJob(job: Job, given: Omit<StreamingJob, 'output'>, sampleBytes = MIB): Promise<CheckReport> {
  checkOptions({ ...given, output: { location: { kind: 'stdio' } } });
  const { scripts } = given;
  if (new Set(scripts.map(({ role }) => role)).size < scripts.length) {
    throw new SengiError('USAGE', 'a chain cannot be checked whole', {
      remedy: 'Check one mapper and reducer at a time.',
    });
  }
  const only = (...roles: string[]): Script[] => scripts.filter(({ role }) => roles.includes(role));
  const context = { index: 0, progress() {}, warn: (message: string) => job.warn(message) };
  const sample = await sampleFiles(await findInputs(job.storage, given.inputs), sampleBytes, job.storage, context);
  const bytes = storedBytes(sample.map(wholeFile));
  if (bytes === 0) throw new SengiError('NO_INPUT', 'the input is empty, so there is nothing to check the job on');

  const isMapOnly = given.reducers === 0;
  const plain = {
    ...given,
    scripts: only('mapper', 'reducer'),
    reducers: isMapOnly ? 0 : 1,
    splitBytes: Number.MAX_SAFE_INTEGER,
  };
  let runs = 0;
  const run = (name: string, changes: Partial<StreamingJob> = {}, files = sample): Promise<string[]> =>
    answerOf(job, files, { ...plain, ...changes }, `${++runs}-${name}-`);
  const expected = await run('plain');
  const findings: Finding[] = [];
  /** Each way gives the answer that is expected and the one that came. */
  const attempt = async <T>(trial: Trial, ways: T[], answers: (way: T) => Promise<[string[], string[]]>) => {
    let worst: Finding = { trial, verdict: 'same' };
    for (const way of ways) {
      const finding = await answers(way).then((pair) => compareAnswers(...pair), failureOf);
      if (finding.verdict !== 'same') worst = { trial, ...finding };
      if (isFault(worst)) break;
    }
    findings.push(worst);
  };
  const report = { sampleBytes: bytes, outputLines: expected.length, findings };

  await attempt('repeat', [0], async () => [expected, await run('repeat')]);
  if (findings.some(isFault)) return report;
  const splitSizes = SPLIT_COUNTS.map((count) => Math.ceil(bytes / count));
  await attempt('splits', splitSizes, async (splitBytes) => [expected, await run('splits', { splitBytes })]);
  if (only('reducer').length > 0) {
    await attempt('reducers', REDUCER_COUNTS, async (reducers) => [expected, await run('reducers', { reducers })]);
    const mapped = await run('mapped', { scripts: only('mapper'), reducers: 0 });
    await attempt('value-order', [mapped.toReversed(), scrambled(mapped)], async (lines) => {
      const text = Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1');
      const file = scratchFile(job.storage, text, { shown: "the mapper's output", uri: '-' });
      return [expected, await run('value-order', { scripts: only('reducer'), skipHeader: false }, [file])];
    });
  }
  if (only('combiner').length > 0) {
    await attempt('combiner', splitSizes, async (splitBytes) => [
      await run('combiner-off', { splitBytes }),
      await run('combiner-on', { splitBytes, scripts }),
    ]);
  }
  return report;
}

export const isFault = ({ verdict }: Finding): boolean => verdict === 'differs' || verdict === 'fails';

async function answerOf(
  job: Job,
  files: InputFile[],
  spec: Omit<StreamingJob, 'output'>,
  prefix: string,
): Promise<string[]> {
  const path = job.storage.scratchPath('answer');
  await job.run(planOverFiles(files, { ...spec, output: { location: { kind: 'local', path, prefix: '' } } }, prefix));
  const names = disk.list(path).map(({ name }) => name);
  const lines = names
    .sort()
    .flatMap((name) => disk.readFile(join(path, name)).toString('latin1').split('\n').slice(0, -1));
  disk.remove(path);
  return lines;
}

function failureOf(error: unknown): { verdict: 'fails'; error: string } {
  if (error instanceof TaskError) return { verdict: 'fails', error: error.message };
  throw error;
}

/** In an order that looks random and is the same each time. */
function scrambled(lines: readonly string[]): string[] {
  const rank = (i: number): number => Math.imul(i + 1, 0x9e3779b1) >>> 0;
  return [...lines.keys()].sort((a, b) => rank(a) - rank(b)).map((i) => lines[i]!);
}
