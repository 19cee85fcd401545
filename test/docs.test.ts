// The manual's examples. A page's `console` blocks run in order in one empty directory, and `…` in output is anything.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, Sandbox } from './support/sandbox.js';

/** A command starts at `$ ` and takes in its continuation lines and its here-document. */
const COMMAND = /^\$ ((?:.*\\\n)*(?:.*<<'(\w+)'.*\n[\s\S]*?^\2|.*))\n((?:(?!\$ ).*\n)*)/gm;

function examplesIn(page) {
  const blocks = readFileSync(join(PROJECT, page), 'utf8').matchAll(/^```console\n([\s\S]*?)^```/gm);
  return [...blocks].flatMap(([, block]) =>
    [...block.matchAll(COMMAND)].map(([, command, , output]) => ({ command, output })),
  );
}

function matches(output, expected) {
  const pieces = expected.split('…').map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`^${pieces.join('[^]*?')}$`).test(output);
}

const pages = ['README.md', ...readdirSync(join(PROJECT, 'docs')).map((name) => `docs/${name}`)];

test.for(pages.filter((page) => page.endsWith('.md') && examplesIn(page).length > 0))('%s', async (page) => {
  const box = new Sandbox();
  symlinkSync(join(PROJECT, 'examples'), join(box.dir, 'examples'));
  for (const { command, output } of examplesIn(page)) {
    const { status, stdout, stderr } = await box.run(command);
    expect(status, `${command}\n${stderr}`).toBe(0);
    if (!matches(stdout, output)) expect(stdout, command).toBe(output);
  }
});
