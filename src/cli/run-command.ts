import { Config } from '@oclif/core';
import type { SengiCommand } from './sengi-command.js';

export type CommandLoader = () => Promise<{ default: new (argv: string[], config: Config) => SengiCommand }>;

/** Runs one command on a configuration that is never loaded, since loading it looks for every plugin and command. */
export async function runCommand(id: string, loader: CommandLoader, argv: string[]): Promise<void> {
  const command = new (await loader()).default(argv, new Config({ root: '.' }));
  command.id = id;
  await command.run().catch((error: unknown) => command.catch(error));
}
