// npm run bench [-- SUITE[/CASE]…] [--quick]
// A suite is a file in suites/ that exports `cases`: named async functions that are given a Bench.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { Bench } from './bench.js';

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const isWanted = (...names) => positionals.length === 0 || names.some((name) => positionals.includes(name));

console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Work | sengi | Peer | Result | Target |\n|---|---|---|---|---|');
for (const file of readdirSync(new URL('suites', import.meta.url)).sort()) {
  const suite = file.replace(/\.js$/, '');
  if (positionals.length > 0 && !positionals.some((name) => name.split('/')[0] === suite)) continue;
  const { cases } = await import(`./suites/${file}`);
  for (const [name, run] of Object.entries(cases)) {
    if (!isWanted(suite, `${suite}/${name}`)) continue;
    const bench = new Bench({ quick: values.quick ?? false });
    try {
      await run(bench);
    } catch (error) {
      console.error(`${suite}/${name} failed: ${error.stack}`);
      process.exitCode = 1;
    } finally {
      bench.close();
    }
  }
}
