import { exec } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SENGI = `'${process.execPath}' '${join(import.meta.dirname, '../../bin/sengi.cjs')}'`;

export const below = (bound) => Math.floor(Math.random() * bound);
export const pick = (choices) => choices[below(choices.length)];
export const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');
export const noteWarning = (text) => appendFileSync('warnings', `${text}\n`);

/** Resolves to the standard output of a command that ends with one of `statuses`. */
export function sengi(line, statuses = [0]) {
  return new Promise((resolve, reject) => {
    exec(`${SENGI} ${line}`, { maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (stderr) noteWarning(stderr.trimEnd());
      if (statuses.includes(error ? error.code : 0)) resolve(stdout);
      else reject(error);
    });
  });
}

/** `state` has been acknowledged, and `pending` is what the operation under way would make of it. */
export function readRecord(actor) {
  return existsSync(`${actor}.json`) ? JSON.parse(readFileSync(`${actor}.json`, 'utf8')) : { state: {}, done: {} };
}

export function writeRecord(actor, record) {
  writeFileSync(`${actor}.next`, JSON.stringify(record));
  renameSync(`${actor}.next`, `${actor}.json`);
}
