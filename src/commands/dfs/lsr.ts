import Ls from './ls.js';

export default class Lsr extends Ls {
  static override summary = "Hadoop's old name for ls -R";
  static override examples = ['sengi dfs lsr /logs'];
  static override hidden = true;

  protected override execute(): Promise<void> {
    this.argv.unshift('-R');
    return super.execute();
  }
}
