import { accessSync, constants, mkdirSync } from 'node:fs';
import { isInstalled } from '../../../platform/environment';
import { startJob } from '../../launch';
import { readRecord } from '../../records';
import { INSIDE } from '../layout';
import { programsFor } from '../programs';
import { SECRET_PREFIX, type Request } from '../protocol';
import { takeWork, writeFiles } from './clone';

/** A shorter value is too likely to be an ordinary word or number. */
const SHORTEST_HIDDEN = 8;

/** Starts a job under a supervisor of its own, as on the user's machine. It may be asked twice. */
export async function start(request: Request & { type: 'start' }, pack: Buffer): Promise<void> {
  const { job, given, readable } = request;
  if (readRecord(job.folder, 'supervisor')) return;
  const values = Object.values(given);
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (!name.startsWith(SECRET_PREFIX)) continue;
    values.push(value);
    delete process.env[name];
  }
  Object.assign(process.env, given, { HOME: writableHome(given.HOME ?? process.env.HOME) });
  const { work } = job;
  const programs = work.kind === 'agent' ? programsFor(work.agent, work.settings) : [];
  const missing = ['git', ...programs].find((program) => !isInstalled(program));
  if (missing) throw new Error(`Its image has no "${missing}".`);

  await takeWork(request, pack);
  writeFiles(INSIDE.readable, readable);
  const hidden = values.filter((value) => value.length >= SHORTEST_HIDDEN);
  await startJob({ ...job, secrets: [...(job.secrets ?? []), ...hidden] });
}

/** Agents keep their sessions there. A user that the image does not list has none. */
function writableHome(home = INSIDE.home): string {
  try {
    accessSync(home, constants.W_OK);
    return home;
  } catch {
    mkdirSync(INSIDE.home, { recursive: true });
    return INSIDE.home;
  }
}
