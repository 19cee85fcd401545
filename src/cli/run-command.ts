import type { Config } from '@oclif/core';
import type { SengiCommand } from './sengi-command.js';

export type CommandLoader = () => Promise<{ default: new (argv: string[], config: Config) => SengiCommand }>;

/** Runs one command without loading oclif's configuration, which would look for every plugin and command. */
export async function runCommand(id: string, loader: CommandLoader, argv: string[]): Promise<void> {
  const command = new (await loader()).default(argv, { bin: 'sengi' } as Config);
  command.id = id;
  await command.run().catch((error: unknown) => command.catch(error));
}
