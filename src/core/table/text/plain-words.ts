// Tests of four bytes at once. Each gives a number other than 0 if any of them passes.

export const hasControl = (word: number): number => (word - 0x20202020) & ~word & 0x80808080;

export function hasByte(word: number, byte: number): number {
  const others = word ^ Math.imul(byte, 0x01010101);
  return (others - 0x01010101) & ~others & 0x80808080;
}
