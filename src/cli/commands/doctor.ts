import { doctor as examine } from '../../engine/run/operations/doctor';
import { EXIT } from '../exit';
import { columnsOf, proseTable } from '../output/layout';
import { print, printJson, styled } from '../output/terminal';

const STYLES = { ok: 'green', warning: 'yellow', error: 'red' } as const;

export default async function doctor({ json }: { json?: boolean }) {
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
