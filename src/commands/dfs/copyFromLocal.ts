import Put from './put.js';

export default class CopyFromLocal extends Put {
  static override summary = 'The same as put';
  static override examples = ['sengi dfs copyFromLocal access.log /logs'];
}
