import Rm from './rm.js';

export default class Rmr extends Rm {
  static override summary = "Hadoop's old name for rm -r";
  static override examples = ['sengi dfs rmr /logs'];
  static override hidden = true;

  protected override execute(): Promise<void> {
    this.argv.unshift('-r');
    return super.execute();
  }
}
