import { posix } from 'node:path';
import { slice } from '../../base/text';
import type { Plan, Task } from '../plan';
import type { RepositoryFiles } from './graph';

/** Commands that write files which no plan lists: a whole project, or a part of one. */
const GENERATOR = new RegExp(
  `(?:^[ \\t$]*|\`|&& ?)((?:${[
    /(?:npm|pnpm|yarn|bun|flutter|dart) create/,
    /(?:npx|bunx|(?:pnpm|yarn) dlx) (?:-\S+ )?(?:create-\S+|degit|\S+ (?:--)?(?:init|new|create|generate)|shadcn\S* add)/,
    /(?:npm|pnpm|yarn|bun|uv|poetry|cargo|go mod|swift package|gradle|bundle) init/,
    /(?:cargo|poetry|dotnet|laravel|mix|nest|ng|(?:bin\/)?rails) (?:phx\.)?(?:new|generate|g)/,
    /(?:django-admin|python3? manage\.py) start(?:project|app)/,
    /composer create-project|php artisan make:\w+|cookiecutter|mvn archetype:generate/,
  ]
    .map(({ source }) => source)
    .join('|')})\\b[^\`\\n]*)`,
  'gm',
);

const generatorsIn = ({ text }: Plan, { body }: Task) =>
  Array.from(slice(text, body).matchAll(GENERATOR), ([, command = '']) => command);

const lettersOf = (text: string) => text.toLowerCase().replace(/[-_]/g, '');

/**
 * Whether a generator, run by the task at `index` or one before it, may make the file. In a folder
 * that exists it must name the file, so that a mistyped path there is still found.
 */
export function scaffolding(plan: Plan, files: RepositoryFiles) {
  let commands: { command: string; at: number }[] | undefined;
  return (path: string, index: number): boolean => {
    commands ??= plan.tasks.flatMap((task, at) =>
      task.done ? [] : generatorsIn(plan, task).map((command) => ({ command, at })),
    );
    if (commands.length === 0) return false;
    const folder = posix.dirname(path);
    const isOpen = folder === '.' || !files.exists(folder);
    const [stem = ''] = lettersOf(posix.basename(path)).split('.');
    const makes = (command: string) => isOpen || lettersOf(command).split(/\W+/).includes(stem);
    return commands.some(({ command, at }) => at <= index && makes(command));
  };
}
