/** Bytes that their codec rejects. The caller knows which file they came from, and turns this into a SengiError. */
export class CorruptData extends Error {}

export const truncated = (): CorruptData => new CorruptData('it ends too early, so it is truncated');
