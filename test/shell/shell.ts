import { userInfo } from 'node:os';
import { onTestFinished, vi } from 'vitest';
import { splitLine } from '../../src/cli/completion/scripts.js';
import { runCommand } from '../../src/cli/run-command.js';
import { Sandbox } from '../support/sandbox.js';

/** A sandbox that can also run `sengi dfs` commands inside this process, at a tenth of the cost of starting one. */
export class Shell extends Sandbox {
  readonly user = process.env.USER || userInfo().username;

  constructor() {
    super();
    const original = process.cwd();
    process.chdir(this.dir);
    onTestFinished(() => process.chdir(original));
  }

  async dfs(line: string) {
    const [name, ...words] = splitLine(line).words;
    const outcome = { status: 0, stdout: '', stderr: '' };
    const spies = (['stdout', 'stderr'] as const).map((stream) =>
      vi.spyOn(process[stream], 'write').mockImplementation((data, done) => {
        outcome[stream] += Buffer.from(data).toString();
        done?.();
        return true;
      }),
    );
    try {
      await runCommand(`dfs:${name}`, () => import(`../../src/commands/dfs/${name}.ts`), [
        '--home',
        this.home,
        ...words,
      ]);
      return { ...outcome, status: Number(process.exitCode ?? 0) };
    } finally {
      process.exitCode = undefined;
      for (const spy of spies) spy.mockRestore();
    }
  }

  /** Runs commands that must succeed, and returns the last one's output. */
  async ok(...lines: string[]) {
    let output = '';
    for (const line of lines) {
      const { status, stdout, stderr } = await this.dfs(line);
      if (status !== 0) throw new Error(`\`dfs ${line}\` exited with ${status}:\n${stderr}`);
      output = stdout;
    }
    return output;
  }

  /** Runs a command that must exit with 1, and returns its complaint. */
  async fails(line: string) {
    const { status, stderr } = await this.dfs(line);
    if (status !== 1) throw new Error(`\`dfs ${line}\` exited with ${status}, not 1:\n${stderr}`);
    return stderr;
  }

  /** Puts files at these absolute paths in the store. */
  async fill(files: Record<string, string | Uint8Array>) {
    for (const [path, contents] of Object.entries(files)) this.write(`../staged${path}`, contents);
    await this.ok('moveFromLocal ../staged/* /');
  }

  /** Every path under a directory, joined by spaces. */
  async tree(directory: string) {
    return (await this.ok(`ls -C -R ${directory}`)).trim().split('\n').join(' ');
  }
}

export const jsonLines = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
