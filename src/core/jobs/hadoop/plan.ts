// A Hadoop Streaming command line as a plan.
import { join } from 'node:path';
import { SengiError } from '../../base/errors.js';
import { userName } from '../../dfs/home.js';
import type { Job } from '../../engine/job.js';
import type { Plan, Stage } from '../../engine/plan.js';
import { findInputs, uriOf } from '../../io/inputs.js';
import { type Dialect, type Location, parseLocation } from '../../io/location.js';
import { entryAt, isWithin } from '../../io/place.js';
import { checkBzip2 } from '../scripts/bzip2.js';
import { filesUsedBy, scriptVersion } from '../scripts/dependencies.js';
import { splitTasks } from '../split-tasks.js';
import { unsupported } from './classes.js';
import { badUsage, type Options, splitList } from './command-line.js';
import { shippedFilesOf } from './commands.js';
import type { Configuration } from './configuration.js';
import { Settings } from './settings.js';
import { type Shipped, shipFiles } from './shipped-files.js';
import type { MapArgs, ReduceArgs, Reducer } from './spec.js';
import { splitterOf } from './splits.js';

const MAX_VARIABLE_CHARS = 20_000;
const IDLE_OPTIONS = ['jt', 'libjars', 'tokenCacheFile', 'background', 'mapdebug', 'reducedebug'];

export async function planHadoopStreaming(job: Job, options: Options, conf: Configuration): Promise<Plan> {
  const warn = (message: string): void => job.warn(message);
  const missing = ['input', 'output'].find((name) => !options.has(name));
  if (missing) throw badUsage(`-${missing} is required`);
  const dialect = dialectOf(options, conf, warn);
  const locations = options
    .get('input')!
    .flatMap(splitList)
    .map((text) => parseLocation(text, dialect));
  const sink = { location: parseLocation(options.get('output')![0]!, dialect) };
  const settings = new Settings(options, conf, warn);
  const output = settings.output();
  if (output.codec === 'bzip2') checkBzip2();
  const shipped = await shipFiles(job.storage, options, conf, dialect);
  const { mapper, combiner, reducer } = settings.steps(shipped);
  const shuffle = reducer && settings.shuffle(mapper, combiner, reducer);
  const mapArgs: MapArgs = {
    shipped: shipped.directory,
    output,
    input: settings.input(mapper),
    mapper,
    combiner,
    shuffle,
  };
  const [mapPolicy, reducePolicy] = [settings.policy('map'), settings.policy('reduce')];
  const compress = conf.boolean('mapreduce.map.output.compress', false);
  const recursive = conf.boolean('mapreduce.input.fileinputformat.input.dir.recursive', false);
  const split = splitterOf(conf, settings.inputFormat === 'n-line');
  reportIgnored(options, conf, warn);

  await checkAbsent(job, sink.location);
  const files = await findInputs(job.storage, locations, { recursive });
  const packed = files.find(({ uri }) => /\.(snappy|lz4|lzo)$/.test(uri));
  if (packed) throw unsupported(`the codec of ${packed.shown}`, 'It reads .gz, .bz2, .zst and .deflate files.');
  const splits = await split(files, { index: 0, progress() {}, warn });

  const settled = conf.environment();
  conf.set('mapreduce.job.maps', splits.length);
  conf.set('mapreduce.job.reduces', settings.reducers);
  conf.set('mapreduce.job.name', conf.get('mapreduce.job.name') ?? 'streamjob');
  conf.set('mapreduce.job.user.name', userName());
  conf.set('mapreduce.input.fileinputformat.inputdir', await urisOf(job, locations));
  conf.set('mapreduce.output.fileoutputformat.outputdir', await urisOf(job, [sink.location]));
  const steps = [mapper, combiner, reducer];
  const stage = (id: string, args: MapArgs | ReduceArgs, own: (Reducer | undefined)[]) => ({
    id,
    code: { module: 'hadoop', export: id, args },
    resumeKey: JSON.stringify([settled, versionOf(own, steps, shipped)]),
  });
  const map: Stage = { ...stage('map', mapArgs, [mapper, combiner]), tasks: splitTasks(splits), policy: mapPolicy };
  const plan: Stage[] = [{ ...map, sink }];
  if (reducer && shuffle) {
    const { partitions } = shuffle;
    plan[0] = { ...map, sorters: combiner ? 1 : 0, shuffle: { partitions, sort: 'map', compress } };
    plan.push({
      ...stage('reduce', { shipped: shipped.directory, output, reducer, shuffle }, [reducer]),
      tasks: partitions,
      inputs: [{ kind: 'partition', from: ['map'] }],
      policy: reducePolicy,
      sink,
    });
  }
  for (const script of scriptsOf(steps)) script.env = { ...conf.environment(), ...script.env };
  return plan;
}

/** Cut short, since a variable that is too long would keep every script from starting. */
async function urisOf({ storage }: Job, locations: readonly Location[]): Promise<string> {
  const places = await Promise.all(
    locations.flatMap((each) => ('path' in each ? storage.fileSystems.place(each) : [])),
  );
  return places.map(uriOf).join(',').slice(0, MAX_VARIABLE_CHARS);
}

const scriptsOf = (steps: (Reducer | undefined)[]) =>
  steps.flatMap((step) => (step?.kind === 'command' ? step.script : []));

/** Of a stage's scripts, and of every shipped file but those that the other stage's commands name and its own do not use. */
function versionOf(own: (Reducer | undefined)[], all: (Reducer | undefined)[], shipped: Shipped): unknown {
  const named = scriptsOf(all).flatMap((script) => shippedFilesOf(script, shipped));
  return scriptsOf(own).map((script) => {
    const used = filesUsedBy(script);
    const isUsed = (name: string): boolean => used.some((path) => isWithin(path, join(shipped.directory, name)));
    const files = [...shipped.files].filter(([name]) => isUsed(name) || !named.includes(name));
    const unshipped = used.filter((path) => !isWithin(path, shipped.directory));
    return [scriptVersion(script, unshipped), files.map(([, { version }]) => version)];
  });
}

/** Bare paths are in the store, unless the default file system is the local one. */
function dialectOf(options: Options, conf: Configuration, warn: (message: string) => void): Dialect {
  const name = options.get('fs')?.[0] ?? options.get('dfs')?.[0] ?? conf.get('fs.defaultFS');
  if (name === 'local' || name?.startsWith('file:')) return 'local';
  if (name) warn(`the file system ${name} is not reached: paths without a scheme are in the store`);
  return 'hadoop';
}

function reportIgnored(options: Options, conf: Configuration, warn: (message: string) => void): void {
  for (const name of IDLE_OPTIONS) if (options.has(name)) warn(`-${name} has no effect`);
  for (const name of ['files', 'archives', 'output', 'mapper', 'combiner', 'reducer']) {
    if ((options.get(name)?.length ?? 0) > 1) warn(`only the first -${name} counts, as on Hadoop`);
  }
  for (const { name, value } of conf.ignored()) {
    if (/group(fn|\.comparator)\.class$|runner\.class$|committer\.class$/.test(name)) {
      throw unsupported(`${value}, which ${name} names`, 'Leave the property out.');
    }
    warn(`the property ${name} has no effect`);
  }
}

/** Hadoop refuses even an empty directory. */
async function checkAbsent({ storage }: Job, location: Location): Promise<void> {
  const entry = 'path' in location && (await entryAt(await storage.fileSystems.place(location)));
  if (!entry) return;
  throw new SengiError('OUTPUT_EXISTS', `the output ${entry.shown} already exists`, {
    remedy: 'Name a new directory, or remove it with `sengi dfs -rm -r`.',
  });
}
