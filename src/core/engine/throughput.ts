const FIRST_BUCKET_MS = 100;
const MAX_BUCKETS = 256;

/** Bytes moved over time. Element `i` of each series covers `bucketMs` from `i * bucketMs`, which grows with the job. */
export class Throughput {
  bucketMs = FIRST_BUCKET_MS;
  /** Read from the job's input, read from shuffles, and written to parts. */
  readonly series: Record<'input' | 'shuffle' | 'output', number[]> = { input: [], shuffle: [], output: [] };

  /** Spreads the bytes evenly over the time from `from` to `to`. */
  add(name: keyof Throughput['series'], bytes: number, from: number, to: number): void {
    if (bytes === 0) return;
    const end = Math.max(to, from + 1);
    while (end > this.bucketMs * MAX_BUCKETS) this.coarsen();
    const { bucketMs } = this;
    for (const each of Object.values(this.series)) while (each.length * bucketMs < end) each.push(0);
    for (let i = Math.floor(from / bucketMs); i * bucketMs < end; i++) {
      const overlapMs = Math.min(end, (i + 1) * bucketMs) - Math.max(from, i * bucketMs);
      this.series[name][i]! += (bytes * overlapMs) / (end - from);
    }
  }

  private coarsen(): void {
    this.bucketMs *= 2;
    for (const each of Object.values(this.series)) {
      for (let i = 0; i < each.length; i += 2) each[i / 2] = each[i]! + (each[i + 1] ?? 0);
      each.length = Math.ceil(each.length / 2);
    }
  }
}
