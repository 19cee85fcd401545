// The interactive prompt. A statement may take several lines, and ends with a semicolon.
import { readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SengiError } from '../../core/base/errors.js';
import { endsStatement } from '../../core/sql/syntax/parse.js';
import { printNotice } from '../output.js';

const HISTORY_LINES = 1000;

/** `run` reports its own failures, and is told of Ctrl-C through the signal. */
export async function prompt(run: (text: string, signal: AbortSignal) => Promise<void>): Promise<void> {
  const historyPath = process.env.SENGI_SQL_HISTORY ?? join(homedir(), '.sengi_sql_history');
  const history = (await readFile(historyPath, 'utf8').catch(() => '')).split('\n').filter(Boolean).reverse();
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    history,
    historySize: HISTORY_LINES,
    prompt: 'sql> ',
  });
  let [text, isClosed, saved] = ['', false, Promise.resolve()];
  let running: AbortController | undefined;
  const ask = (): void => {
    terminal.setPrompt(text ? '  -> ' : 'sql> ');
    if (!isClosed) terminal.prompt();
  };
  terminal.on('close', () => {
    isClosed = true;
  });
  terminal.on('history', (lines) => {
    const contents = `${lines.toReversed().join('\n')}\n`;
    saved = saved.then(() => writeFile(historyPath, contents, { mode: 0o600 })).catch(() => {}); // The prompt works without it.
  });
  terminal.on('SIGINT', () => {
    if (running) return running.abort(new SengiError('INTERRUPTED', 'the statement was interrupted'));
    text = '';
    terminal.write(null, { ctrl: true, name: 'e' });
    terminal.write(null, { ctrl: true, name: 'u' });
    printNotice('');
    ask();
  });

  printNotice('End each statement with a semicolon. Ctrl-C stops one, and Ctrl-D leaves.');
  ask();
  for await (const line of terminal) {
    if (!text && /^\s*(?:exit|quit|\\q)\s*;?\s*$/i.test(line)) break;
    if (text || line.trim()) text += `${line}\n`;
    if (endsStatement(text)) {
      running = new AbortController();
      await run(text, running.signal);
      [text, running] = ['', undefined];
    }
    ask();
  }
  terminal.close();
  await saved;
}
