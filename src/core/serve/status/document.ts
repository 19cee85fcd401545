// The page as one document. Its policy lets only its own script and style run, and lets it load nothing from elsewhere.
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import { nodeDisk } from '../../disk/node-disk.js';
import type { JobView } from '../../engine/history/history.js';
import { savedJob } from './jobs.js';

export interface Page {
  html: string;
  policy: string;
}

export const livePage = (): Page => documentOf('<noscript>This page needs JavaScript.</noscript>', asset('main.js'));

/** A job's page that needs no server. */
export function savedJobPage(view: JobView): string {
  const data = JSON.stringify(savedJob(view)).replaceAll('<', '\\u003c');
  return documentOf(`<script type="application/json" id="saved-job">${data}</script>`, asset('main.js')).html;
}

export function signInPage(wasWrong: boolean): Page {
  const body = `<main class="sign-in"><h1>sengi</h1>
<p>Open the link that <code>sengi serve</code> printed, or enter its token.</p>
${wasWrong ? '<p class="problem">That is not the token of this server.</p>' : ''}
<form><input type="password" name="token" aria-label="Token" autofocus><button>Open</button></form></main>`;
  return documentOf(body, '');
}

function documentOf(body: string, script: string): Page {
  const style = asset('main.css');
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "connect-src 'self'",
    "img-src 'self' data:",
    "form-action 'self'",
    "base-uri 'none'",
  ].join('; ');
  const html = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>sengi</title><link rel="icon" href="data:,">
<style>${style}</style></head>
<body>${body}<script>${script}</script></body></html>
`;
  return { html, policy };
}

/** What the build made of ../page. */
function asset(name: string): string {
  return nodeDisk.readFile(createRequire(import.meta.url).resolve(`#page/${name}`)).toString();
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
