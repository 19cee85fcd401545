// Ids are random, so that no process has to ask another for one, and long enough that none comes up twice. The id of
// a chunk or log starts with that of the lease under which it was made.

const LEASE_DIGITS = 16;
const OWNED_ID = /^[0-9a-f]{16}-[0-9a-f]{12}$/;

export function randomId(digits = LEASE_DIGITS): string {
  let id = '';
  while (id.length < digits) id += (0x10000 + Math.floor(Math.random() * 0x10000)).toString(16).slice(1);
  return id.slice(0, digits);
}

export function newOwnedId(lease: string): string {
  return `${lease}-${randomId(12)}`;
}

/** The last digit of a log's id says how many mirrors it should have. */
export function newLogId(lease: string, mirrorCount: number): string {
  return newOwnedId(lease).slice(0, -1) + mirrorCount;
}

export function mirrorCountOf(logId: string): number {
  return Number(logId.at(-1));
}

export function isOwnedId(name: string): boolean {
  return OWNED_ID.test(name);
}

export function leaseOf(id: string): string {
  return id.slice(0, LEASE_DIGITS);
}
