import { KIB } from '../../base/units.js';
import type { Emit } from '../format.js';
import { encodeText } from './lossless.js';

const PIECE_CHARS = 64 * KIB;

/** Gathers text, so that it is encoded and emitted in large pieces. */
export class TextOutput {
  private readonly emit: Emit;
  private text = '';

  constructor(emit: Emit) {
    this.emit = emit;
  }

  writeLine(line: string): void {
    this.text += `${line}\n`;
    if (this.text.length >= PIECE_CHARS) this.flush();
  }

  flush(): void {
    if (this.text !== '') this.emit(encodeText(this.text));
    this.text = '';
  }
}
