import { formatDuration, formatSize } from '../core/base/units.js';

const QUIET_START_MS = 300;
const REDRAW_MS = 100;
const BAR_CELLS = 24;

/**
 * Keeps `render()` on the last line of the terminal while `work` runs. Work that ends quickly, or whose standard error
 * is not a terminal, shows nothing and never loads the spinner.
 */
export async function withProgress<T>(render: () => string, work: () => Promise<T>): Promise<T> {
  // A terminal that was never given a size has no columns, and the spinner would erase lines there without end.
  if (!process.stderr.columns) return work();
  let spinner: import('ora').Ora | undefined;
  let running = true;
  let timer = setTimeout(async () => {
    const { default: ora } = await import('ora');
    if (!running) return;
    spinner = ora({ text: render(), discardStdin: false }).start();
    timer = setInterval(() => Object.assign(spinner!, { text: render() }), REDRAW_MS);
  }, QUIET_START_MS);
  try {
    return await work();
  } finally {
    running = false;
    clearTimeout(timer);
    spinner?.stop();
  }
}

export function progressBar(fraction: number): string {
  const filled = Math.round(Math.min(1, fraction) * BAR_CELLS);
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_CELLS - filled)} ${Math.floor(Math.min(1, fraction) * 100)}%`;
}

/** A bar with rate and time left, or just the bytes and rate when the total is unknown. */
export function transferProgress(doneBytes: number, totalBytes: number | undefined, elapsedMs: number): string {
  const bytesPerMs = doneBytes / Math.max(1, elapsedMs);
  const moved = `${formatSize(doneBytes)} at ${formatSize(bytesPerMs * 1000)}/s`;
  if (!totalBytes || doneBytes === 0) return moved;
  const left = formatDuration(Math.max(0, totalBytes - doneBytes) / bytesPerMs);
  return `${progressBar(doneBytes / totalBytes)}  ${moved}, ${left} left`;
}
