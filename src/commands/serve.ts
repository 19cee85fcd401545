import { Flags } from '@oclif/core';
import { alignColumns, printable, printLines, printNotice } from '../cli/output.js';
import { SengiCommand } from '../cli/sengi-command.js';
import { errorCode } from '../core/base/errors.js';

export default class Serve extends SengiCommand {
  static override summary = 'Serve a status page, and open the store to other tools over WebHDFS and WebDAV';
  static override description =
    'Every request needs the token: $SENGI_TOKEN, or else a random one that is printed. Other commands work as usual ' +
    'while it runs, and none of them needs it.';
  static override examples = ['sengi serve', 'SENGI_TOKEN=$(cat ~/.sengi-token) sengi serve --port 8080'];
  static override flags = {
    port: Flags.integer({
      summary: 'The port, or 0 for any free one',
      default: 9870,
      min: 0,
      max: 65535,
      helpValue: 'N',
    }),
    host: Flags.string({ summary: 'The address to listen on', default: '127.0.0.1', helpValue: 'ADDRESS' }),
    'allow-host': Flags.string({
      summary: 'Another name by which clients reach this machine',
      multiple: true,
      helpValue: 'NAME',
    }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Serve);
    const { newToken } = await import('../core/serve/access.js');
    const { startServer } = await import('../core/serve/server.js');
    const givenToken = process.env.SENGI_TOKEN?.trim();
    const token = givenToken || newToken();
    const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    const server = await startServer({
      home: flags.home,
      host: flags.host || '127.0.0.1', // An empty address would mean every address.
      port: flags.port,
      token,
      allowedHosts: flags['allow-host'] ?? [],
      onWarning,
      onFault,
    });
    try {
      const { home, authority, isLoopback } = server;
      if (!isLoopback) onWarning('other machines can connect, and nothing is encrypted');
      await printLines(
        alignColumns([
          ['Status page', `http://${authority}/${givenToken ? '' : `?token=${token}`}`],
          ['WebHDFS', `webhdfs://${authority}/`],
          ['WebDAV', `http://${authority}/dav/`],
          ['Token', givenToken ? '$SENGI_TOKEN' : token],
        ]),
      );
      printNotice(`Serving ${printable(home)}. Ctrl-C stops it.`);
      await stopped;
    } finally {
      await server.close();
    }
  }
}

const onWarning = (message: string): void => printNotice(`sengi: warning: ${printable(message)}`);

function onFault(request: string, error: Error): void {
  const text = errorCode(error) ? printable(error.message) : `internal error, which is a bug in sengi\n${error.stack}`;
  printNotice(`sengi: ${request}: ${text}`);
}
