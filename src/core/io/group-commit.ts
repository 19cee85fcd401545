// Changes asked for in one turn of the event loop share one transaction, and so one sync of the master's log. They are
// applied in the order asked, and one that is refused does not hold back the others.
import { SengiError } from '../base/errors.js';
import type { FileStore, Transaction } from '../dfs/api.js';

interface Request {
  /** Must make its checks before it changes anything. */
  change: (transaction: Transaction) => unknown;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

export class GroupCommit {
  private waiting: Request[] = [];

  constructor(private readonly store: FileStore) {}

  /** Resolves once the change is durable. */
  apply<T>(change: (transaction: Transaction) => T): Promise<T> {
    if (this.waiting.length === 0) setImmediate(() => this.commit());
    return new Promise<T>((resolve, reject) => {
      this.waiting.push({ change, resolve: resolve as Request['resolve'], reject });
    });
  }

  private async commit(): Promise<void> {
    const group = this.waiting;
    this.waiting = [];
    try {
      const answers = await this.store.transact((transaction) => group.map((request) => attempt(request, transaction)));
      for (const answer of answers) answer();
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }
}

function attempt({ change, resolve, reject }: Request, transaction: Transaction): () => void {
  try {
    const result = change(transaction);
    return () => resolve(result);
  } catch (error) {
    // Only a refusal is known to have changed nothing. After any other failure the whole group is dropped.
    if (!(error instanceof SengiError)) throw error;
    return () => reject(error);
  }
}
