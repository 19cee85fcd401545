// The status page in a real browser.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { JobFiles, newJobId } from '../../src/core/engine/history/files.js';
import { serve } from '../serve/server.js';
import { Sandbox } from '../support/sandbox.js';
import { findProgram } from './programs.js';

const MARKUP = '<img src=x onerror="window.ran=1"><!--<script>';

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: findProgram('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
});
afterAll(() => browser?.close());

/** The test fails if the page logs an error, or asks for anything from elsewhere. */
async function open(url: string) {
  const page = await browser.newPage();
  const problems: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('console', (message) => message.text().includes('Content Security') && problems.push(message.text()));
  page.on('request', (request) => new URL(request.url()).host !== new URL(url).host && problems.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const see = (page: Page, selector: string, hasText: string | RegExp) =>
  page.locator(selector, { hasText }).first().waitFor();
const follow = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).first().click();

test('a job is followed through a failure to its end, and saved as one file', async () => {
  const { sandbox, link, origin } = await serve();
  const page = await open(link);
  expect(page.url()).toBe(`${origin}/`);
  await see(page, 'p', 'No job is running');

  sandbox.env.MARKUP = `</script>${MARKUP}`;
  sandbox.write('in', `${`${MARKUP}\t1\n`.repeat(5000)}a\t1\nb\t1\nc\t1\nd\t1\n`);
  sandbox.write('map', 'until [ -e go ]; do sleep 0.1; done; echo "reporter:counter:mine,seen,7" >&2; cat');
  sandbox.write('reduce', 'mkdir failed 2>/dev/null || exec wc -l; echo "$MARKUP" >&2; exit 3');
  const job = sandbox.output(
    'sengi mr run -i ./in -o /out --name "$MARKUP" --mapper "sh map" --reducer "sh reduce" --reducers 2 --attempts 2',
  );
  await page.locator('section', { hasText: 'Running' }).getByRole('link').click();
  await see(page, 'h1', `running </script>${MARKUP}`);
  await see(page, '.stage', 'map0/1 tasks');
  sandbox.write('go', '');
  await job;

  await sandbox.output('sengi mr status --html job.html');
  for (const each of [page, await open(`file://${sandbox.dir}/job.html`)]) {
    await see(each, 'h1', `succeeded </script>${MARKUP}`);
    await see(each, '.stage', 'reduce2/2 tasks');
    await see(each, '.legend', /retry 1.*failed 1/);
    await see(each, 'section:has-text("Failed attempts") pre', MARKUP);
    await see(each, 'section:has-text("Heaviest keys") tr', /<img.*5,000/);
    await see(each, 'section:has-text("Counters") tr', 'mineseen7');
    await see(each, 'section:has-text("Load of each reduce task")', 'Heaviest: reduce-');
    await see(each, 'section:has-text("Rates")', /Peak \d/);
    expect(await each.locator('.edge').count()).toBe(1);
    await each.locator('.surface path.failed').click({ force: true });
    await see(each, '.chosen pre.log', MARKUP);
    expect(await each.locator('img').count()).toBe(0);
  }

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
});

test('files, chunkservers and tables are browsed, and what they hold stays text', async () => {
  const sandbox = new Sandbox();
  await sandbox.output('sengi cluster init --chunk-size 1M --replication 4');
  const { origin, token, store } = await serve(sandbox);
  await store.writeFiles(Array.from({ length: 450 }, (_, i) => ({ path: `/many/f${1000 + i}`, source: '' })));
  await store.writeFile(`/${MARKUP}/page.html`, MARKUP.padEnd(2_500_000, '\n'));
  await store.writeFile('/packed.gz', gzipSync('unpacked'));
  await store.writeFile('/bytes', Buffer.from([0, 255, 65]));
  const table = await store.tables.create('pages', { families: ['f'], splits: ['row150'] });
  const rows = Array.from({ length: 70 }, (_, i) => ({ row: `row${100 + i}`, put: { 'f:q': MARKUP } }));
  await table.batch([...rows, { row: Buffer.from([255]), put: { 'f:long': 'ż'.repeat(5000) } }]);

  const page = await open(origin);
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await follow(page, 'Tables');
  await follow(page, 'pages');
  await see(page, 'section:has-text("Tablets") tr', /row150.*the end/);
  await see(page, 'tr', `row149f:q${MARKUP}`);
  await follow(page, 'Next page');
  await see(page, 'tr', /\\xfff:longż+… 9.8 KiB in all/);
  await page.getByRole('searchbox').fill('none');
  await page.keyboard.press('Enter');
  await see(page, 'p', 'No rows.');

  for (const [names, selector, text] of [
    [['packed.gz'], 'pre', 'unpacked'],
    [['bytes'], 'pre', '00 ff 41'],
    [['many/', 'Next page'], 'tbody tr:first-child', 'f1200'],
    [[`${MARKUP}/`, 'page.html'], 'pre', MARKUP],
  ] as const) {
    for (const name of ['Files', ...names]) await follow(page, name);
    await see(page, selector, text);
  }
  await see(page, 'tr', /2,097,152.*cs1.*cs4/);
  const [download] = await Promise.all([page.waitForEvent('download'), follow(page, 'Download')]);
  expect(download.suggestedFilename()).toBe('page.html');
  expect(await page.locator('img').count()).toBe(0);

  await follow(page, 'Cluster');
  await see(page, 'h1', 'healthy');
  renameSync(join(sandbox.home, 'chunkservers/cs4'), join(sandbox.root, 'unplugged'));
  await see(page, '.card', /cs4.*dead/);
  await page.goBack();
  await see(page, 'tr', '1 missing');
});

test('10,000 tasks take no more elements than a few, and one failure among them can be found', async () => {
  const { sandbox, link } = await serve();
  const files = new JobFiles(sandbox.home, newJobId());
  const events = [{ type: 'stage-added', at: 0, stageId: 'map', tasks: 10_000, reads: [], isReduce: false }];
  for (let task = 0; task < 10_000; task++) {
    const ids = { attemptId: task, stageId: 'map', task, worker: task % 4, readBytes: 1, writtenBytes: 0 };
    const outcome = task === 5000 ? 'failed' : 'done';
    events.push({ ...ids, type: 'attempt-started', at: 10 * task });
    events.push({ ...ids, type: 'attempt-ended', at: 10 * task + 9, outcome, counters: [], heavyKeys: [] });
  }
  mkdirSync(files.directory, { recursive: true });
  writeFileSync(files.pathOf('events', 1), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  files.writeRecord({
    id: files.id,
    name: 'many',
    state: 'failed',
    run: 1,
    startedMs: 0,
    directory: '/',
    pid: 1,
    workers: 4,
  });

  const page = await open(`${link}#job?id=${files.id}`);
  await see(page, '.readout', '10,000 attempts');
  expect(await page.locator('*').count()).toBeLessThan(300);
  await page.locator('.surface path.failed').click({ force: true });
  await see(page, '.chosen', 'map-5000 failed');
  const { x, y, width } = (await page.locator('.surface').boundingBox())!;
  await page.mouse.move(x + 0.49 * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 0.51 * width, y + 5);
  await page.mouse.up();
  await see(page, '.timeline .axis', '49.5 s');
});
