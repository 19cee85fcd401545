import { setTimeout as sleep } from 'node:timers/promises';
import { SengiError } from '../../base/errors.js';

const MAX_ATTEMPTS = 8;
const FIRST_DELAY_MS = 100;

/** A connection that carries nothing for so long is given up. */
export const IDLE_TIMEOUT_MS = 60_000;

/** A fault that is likely to pass: a broken connection, or a server that is busy or restarting. */
export class PassingFault extends SengiError {
  constructor(message: string, remedy?: string) {
    super('REMOTE_FAILED', message, { remedy });
  }
}

/** Waits a random share of a doubling delay, so that tasks which failed together do not return together. */
export async function withRetries<T>(work: (isRetry: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt > 1);
    } catch (error) {
      if (!(error instanceof PassingFault)) throw error;
      if (attempt === MAX_ATTEMPTS) {
        throw new SengiError(error.code, `${error.message} (tried ${attempt} times)`, { remedy: error.remedy });
      }
      await sleep(Math.random() * FIRST_DELAY_MS * 2 ** (attempt - 1));
    }
  }
}
