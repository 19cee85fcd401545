import { Flags } from '@oclif/core';
import { withProgress } from '../../cli/progress.js';
import { FAMILY_SYNTAX, parseFamily, tableArg } from '../../cli/table/arguments.js';
import { confirmLoss, yesFlags } from '../../cli/table/confirm.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { SengiError } from '../../core/base/errors.js';
import { parseSize } from '../../core/base/units.js';
import { familyNamed } from '../../core/table/schema.js';

const repeated = { multiple: true, multipleNonGreedy: true } as const;

export default class TableAlter extends TableCommand {
  static override summary = 'Add or drop column families, or change their policies';
  static override description = 'Cells that a policy has hidden stay gone, even if the policy is loosened later.';
  static override examples = [
    'sengi table alter pages --family meta',
    'sengi table alter pages --family content,versions=3 --drop-family anchor --yes',
  ];
  static override args = { table: tableArg };
  static override flags = {
    family: Flags.string({
      char: 'f',
      summary: 'Add a family, or replace its policy',
      helpValue: FAMILY_SYNTAX,
      ...repeated,
    }),
    'drop-family': Flags.string({ summary: 'Remove a family and its cells', helpValue: 'NAME', ...repeated }),
    'tablet-size': Flags.string({ summary: 'The size at which a tablet splits', helpValue: 'SIZE' }),
    ...yesFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableAlter);
    const families = flags.family?.map(parseFamily);
    const drop = flags['drop-family'];
    const tabletBytes = flags['tablet-size'] === undefined ? undefined : parseSize(flags['tablet-size']);
    if (!families && !drop && tabletBytes === undefined) {
      throw new SengiError('USAGE', 'nothing to change', { remedy: 'Give --family, --drop-family or --tablet-size.' });
    }
    await this.withTable(args.table, flags, async (table) => {
      const names = drop?.map((name) => `"${familyNamed(table.set.table, name).name}"`).join(' and ');
      if (names) await confirmLoss(`drop ${names} of table "${table.name}"`, flags);
      await withProgress(
        () => `Altering ${table.name}`,
        () => table.alter({ families, drop, tabletBytes }),
      );
    });
  }
}
