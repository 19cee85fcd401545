import { describeStatus, jsonFlag } from '../../cli/cluster/chunkservers.js';
import { printJson, printLines } from '../../cli/output.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { withStore } from '../../cli/store.js';
import { existingClient } from '../../core/dfs/admin/health.js';
import { clusterStatus } from '../../core/dfs/admin/status.js';

export default class Status extends SengiCommand {
  static override summary = "Show the store's chunkservers, space and health";
  static override description = 'It counts replicas without reading them. `sengi cluster fsck` reads every block.';
  static override examples = ['sengi cluster status', 'sengi cluster status --json | jq -r .health'];
  static override flags = { json: jsonFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(Status);
    const status = await withStore(flags.home, (store) => clusterStatus(existingClient(store)));
    await (flags.json ? printJson(status) : printLines(describeStatus(status)));
  }
}
