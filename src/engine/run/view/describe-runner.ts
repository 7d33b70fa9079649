import { listOf } from '../../base/words';
import { hostSettings } from '../../jobs/runners/hosts/hosts';
import { quoteCommand } from '../../platform/shell';
import type { RunSpec } from '../core/spec';

/** Where the tasks run, in which image, and what gets in. Nothing, for the `local` runner. */
export function describeRunner({ config, include, workstreams }: RunSpec): string[] {
  const host = hostSettings(config);
  if (!host) return [];
  const { image, env = [], clientEnv } = host;
  const engine = clientEnv.DOCKER_CONTEXT ?? clientEnv.DOCKER_HOST;
  const where =
    host.runner === 'docker'
      ? [
          `docker: each task in a container of ${image}, on ${engine ?? 'your current Docker engine'}.`,
          host.args?.length && `Added to docker run: ${quoteCommand(host.args)}`,
        ]
      : [
          `kubernetes: each task in a Job of ${image}, in context ${host.context}, namespace ${host.namespace ?? 'as the context says'}.`,
          host.pod && `Merged into each pod: ${JSON.stringify(host.pod)}`,
        ];
  const inside = [
    'the repository with its history',
    'the plan',
    ...include,
    ...env.map((name) => `$${name}`),
    ...(host.runner === 'kubernetes' && host.secret ? [`the Secret ${host.secret}`] : []),
  ];
  const sharing = workstreams.filter(({ isolation }) => isolation === 'in-process');
  return [
    ...where,
    `What gets in: ${inside.join(', ')}. No other file or variable of yours does.`,
    sharing.length > 0 &&
      `A worktree cannot be shared there, so each task of ${listOf(sharing.map(({ id }) => id))} gets a clone of its own.`,
  ].filter((line) => typeof line === 'string');
}
