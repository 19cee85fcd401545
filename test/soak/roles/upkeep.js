// Collects, checks and balances, none of which may change what any other actor sees.
import assert from 'node:assert/strict';
import { sengi } from '../support.js';

async function fsck(flags) {
  const lines = (await sengi(`cluster fsck --json ${flags}`, [0, 1])).trim().split('\n');
  assert.equal(JSON.parse(lines.at(-1)).files.lost, 0, lines.join('\n'));
}

export default function upkeep() {
  return {
    observe: () => ({}),
    operations: {
      gc: () => () => sengi('cluster gc'),
      fsck: () => () => fsck(''),
      'fsck --repair': () => () => fsck('--repair'),
      balance: () => () => sengi('cluster balance'),
    },
  };
}
