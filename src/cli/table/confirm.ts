import { Flags } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';

export const yesFlags = { yes: Flags.boolean({ char: 'y', summary: 'Do not ask before removing data for good' }) };

/** Returns only if the user agrees to `action`. */
export async function confirmLoss(action: string, { yes }: { yes: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new SengiError('USAGE', `will not ${action} unasked, and there is no terminal to ask on`, {
      remedy: 'Add --yes to go ahead. The cells cannot be brought back.',
    });
  }
  process.stderr.write(`Really ${action}? The cells cannot be brought back. [y/N] `);
  for await (const answer of process.stdin) {
    if (/^y(es)?$/i.test(String(answer).trim())) return;
    break;
  }
  throw new SengiError('CANCELLED', 'nothing was changed');
}
