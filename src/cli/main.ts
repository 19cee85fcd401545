// The entry point. A known command loads only its topic's bundle; help, completion and suggestions for a mistyped
// command go to oclif with all its plugins, which takes several times as long to start.
import { createRequire } from 'node:module';
import { spawnEarly } from '../core/engine/spawn-worker.js';
import { respellDfs } from './dfs/spelling.js';
import type { CommandLoader, runCommand } from './run-command.js';

/** The bundle of each command, by its `topic:name`. Filled in by the build. */
declare const TOPICS: Record<string, string>;
const COMMAND_IDS = Object.keys(TOPICS);

/** Those that run their job in this directory and environment. */
const JOB_COMMANDS = ['mr:run', 'mr:streaming', 'sql'];

interface TopicBundle {
  runCommand: typeof runCommand;
  commands: Record<string, CommandLoader>;
}

const load = createRequire(import.meta.url);
const argv = respellDfs(process.argv.slice(2), COMMAND_IDS);

const words = [2, 1].find((count) => COMMAND_IDS.includes(argv.slice(0, count).join(':')));
const flags = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;

// In the file shell, -h is Hadoop's flag for sizes.
if (words === undefined || flags.includes('--help') || (argv[words] === '-h' && argv[0] !== 'dfs')) {
  // oclif ends an unknown command with 127, which a shell's user would take to mean that sengi itself is missing.
  process.on('exit', (status) => {
    if (status === 127) process.exitCode = 2;
  });
  (load('@oclif/core') as typeof import('@oclif/core')).execute({ args: argv, dir: import.meta.url });
} else {
  const id = argv.slice(0, words).join(':');
  if (JOB_COMMANDS.includes(id)) spawnEarly(load.resolve('#worker'));
  const topic = load(`./topic-${TOPICS[id]}.cjs`) as TopicBundle;
  topic.runCommand(id, topic.commands[id]!, argv.slice(words));
}
