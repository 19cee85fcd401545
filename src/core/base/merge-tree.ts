/**
 * Picks, again and again, the sorted source whose current record comes first: a tree of losers, so each step costs one
 * comparison per level. Sources are known only by number, and the tree never sees a record. Equal records come from
 * the lower-numbered source first, which keeps a merge stable.
 *
 *     const tree = new MergeTree(cursors.map((c) => c.next()), (a, b) => compare(cursors[a], cursors[b]));
 *     for (let i = tree.winner; i >= 0; i = tree.replay(cursors[i].next())) use(cursors[i]);
 */
export class MergeTree {
  /** The source whose record is next, or -1 when all have ended. */
  winner: number;
  /** Node n has children 2n and 2n + 1, and source i is the leaf `count + i`. An ended source is held as -1. */
  private readonly losers: Int32Array;
  private readonly compare: (a: number, b: number) => number;

  constructor(hasRecord: readonly boolean[], compare: (a: number, b: number) => number) {
    this.compare = compare;
    this.losers = new Int32Array(hasRecord.length);
    this.winner = hasRecord.length === 0 ? -1 : this.play(1, hasRecord);
  }

  /** Call after advancing the winner, saying whether it has another record. Returns the new winner. */
  replay(hasRecord: boolean): number {
    const losers = this.losers;
    let winner = hasRecord ? this.winner : -1;
    for (let node = (losers.length + this.winner) >> 1; node > 0; node >>= 1) {
      const rival = losers[node]!;
      if (this.beats(rival, winner)) {
        losers[node] = winner;
        winner = rival;
      }
    }
    this.winner = winner;
    return winner;
  }

  private beats(a: number, b: number): boolean {
    if (a < 0 || b < 0) return a >= 0;
    const order = this.compare(a, b);
    return order < 0 || (order === 0 && a < b);
  }

  private play(node: number, hasRecord: readonly boolean[]): number {
    const source = node - hasRecord.length;
    if (source >= 0) return hasRecord[source] ? source : -1;
    const left = this.play(2 * node, hasRecord);
    const right = this.play(2 * node + 1, hasRecord);
    const rightWins = this.beats(right, left);
    this.losers[node] = rightWins ? left : right;
    return rightWins ? right : left;
  }
}
