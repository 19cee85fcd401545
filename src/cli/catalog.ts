import { createRequire } from 'node:module';
import type * as Oclif from '@oclif/core';

/** Every command's description, and oclif's way to show it. This takes the whole of oclif, which no bundle holds. */
export async function loadCatalog(): Promise<{ config: Oclif.Config; help: Oclif.Help }> {
  const { Config, Help } = createRequire(import.meta.url)('@oclif/core') as typeof Oclif;
  const config = await Config.load(import.meta.url);
  return { config, help: new Help(config) };
}
