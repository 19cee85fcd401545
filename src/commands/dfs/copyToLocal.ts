import Get from './get.js';

export default class CopyToLocal extends Get {
  static override summary = 'The same as get';
  static override examples = ['sengi dfs copyToLocal /hits ./hits'];
}
