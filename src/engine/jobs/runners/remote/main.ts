// Planloom's program in a container. Each `exec` of it answers one request, and any `stop` after it.
import { messageOf } from '../../../base/refusal';
import { isInstalled } from '../../../platform/environment';
import { stopJob } from '../../watch';
import { HEARTBEAT_MS, receive, send, type Reply, type Request } from '../protocol';
import { hasUntracked } from './clone';
import { follow, sendWork } from './follow';
import { start } from './start';

async function answer(request: Request, body: Buffer): Promise<Reply> {
  switch (request.type) {
    case 'start':
      await start(request, body);
      return { type: 'done' };
    case 'follow':
      return { type: 'done', status: await follow(request) };
    case 'fetch':
      await sendWork(request.scope, request.since);
      return { type: 'done' };
    case 'untracked':
      return { type: 'done', hasUntracked: await hasUntracked(request.spared) };
    case 'stop':
      await stopJob(request.folder);
      return { type: 'alive' };
    case 'find':
      return { type: 'done', missing: request.programs.filter((name) => !isInstalled(name)) };
  }
}

async function main(): Promise<void> {
  process.stdout.on('error', () => process.exit());
  send(process.stdout, { type: 'alive' });
  setInterval(() => send(process.stdout, { type: 'alive' }), HEARTBEAT_MS);
  for await (const [request, body] of receive<Request>(process.stdin)) {
    void answer(request, body)
      .catch((error: unknown): Reply => ({ type: 'error', message: messageOf(error) }))
      .then((reply) => send(process.stdout, reply));
  }
}

// The engine has its answer, or is gone. Jobs go on under their supervisors.
void main().finally(() => process.exit());
