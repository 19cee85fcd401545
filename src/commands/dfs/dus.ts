import Du from './du.js';

export default class Dus extends Du {
  static override summary = "Hadoop's old name for du -s";
  static override examples = ['sengi dfs dus /logs'];
  static override hidden = true;

  protected override execute(): Promise<void> {
    this.argv.unshift('-s');
    return super.execute();
  }
}
