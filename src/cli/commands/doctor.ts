import { doctor as examine } from '../../engine/api/runs';
import { EXIT } from '../command';
import { columnsOf, print, printJson, proseTable, styled } from '../output/terminal';

const STYLES = { ok: 'green', warning: 'yellow', error: 'red' } as const;

export async function doctor({ json }: { json?: boolean }) {
  const findings = await examine(process.cwd());
  if (json) printJson(findings);
  else {
    print(
      proseTable(
        findings.map(({ status, name, message }) => [
          styled(STYLES[status], status),
          name,
          message,
        ]),
        columnsOf(process.stdout),
      ),
    );
  }
  return findings.some(({ status }) => status === 'error') ? EXIT.failed : EXIT.done;
}
