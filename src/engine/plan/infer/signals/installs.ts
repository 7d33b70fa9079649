import { quote, type Signal, type Subject } from '../evidence';
import { baseName } from '../mentioned-paths';
import { packagesIn } from '../modules';
import { cached, quotedIn } from '../../scan';

/** The commands that add or drop a package, and the files that they rewrite, the manifest first. */
const ECOSYSTEMS = [
  {
    command:
      /(?:npm|pnpm|yarn|bun|npx expo)(?: (?:-[\w-]+|workspace)(?:[ =][^\s-]\S*)?){0,2} (?:install|i|add|uninstall|remove|rm)/,
    files: ['package.json', 'package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock'],
  },
  {
    command: /(?:uv|poetry|pdm) (?:add|remove)/,
    files: ['pyproject.toml', 'uv.lock', 'poetry.lock'],
  },
  { command: /cargo (?:add|remove)/, files: ['Cargo.toml', 'Cargo.lock'] },
  { command: /go get/, files: ['go.mod', 'go.sum'] },
  { command: /bundle (?:add|remove)/, files: ['Gemfile', 'Gemfile.lock'] },
  { command: /composer (?:require|remove)/, files: ['composer.json', 'composer.lock'] },
  { command: /(?:dart|flutter) pub (?:add|remove)/, files: ['pubspec.yaml', 'pubspec.lock'] },
].map(({ command, files }) => ({
  files,
  // Matches a command at the start of a line or after `&&`, but not inside a string.
  pattern: new RegExp(`(?:^[ \\t$]*|&& ?)(${command.source}) ([^\\n&|;#]*)`, 'gm'),
}));

const installsIn = cached((scan) => {
  const commands = [scan.code, ...quotedIn(scan)].join('\n');
  return ECOSYSTEMS.flatMap(({ pattern, files }) =>
    [...commands.matchAll(pattern)].flatMap(([, words = '', rest = '']) => {
      const packages = rest.match(/(?<!\S)(?:@[\w.-]+\/)?[a-z][\w-]*/gi);
      // A command that names no package only installs what the lockfile already lists.
      return packages && !/(^| )(-g|--global|--no-save)\b/.test(rest)
        ? { files, words, packages }
        : [];
    }),
  );
});

/** Whether a task installs or removes a package, or edits a manifest or a lockfile. */
export const changesPackages = ({ scan, writes }: Subject) =>
  installsIn(scan).length > 0 ||
  writes.some((path) => /^requirements[\w.-]*\.txt$/.test(baseName(path))) ||
  ECOSYSTEMS.some(({ files }) => writes.some((path) => files.includes(baseName(path))));

/**
 * A task that installs a package is ordered with the other tasks that write the manifest or the
 * lockfile. A task that imports the package waits for it.
 */
export const installs: Signal = function* (subjects) {
  const writers = new Map<string[], { need: Subject; installed: boolean }>();
  const installers = new Map<string, Subject>();
  for (const subject of subjects) {
    for (const name of packagesIn(subject.scan)) {
      const need = installers.get(name.replaceAll('_', '-'));
      if (need) yield { subject, need, reason: `imports ${quote(name)}` };
    }
    const own = installsIn(subject.scan);
    for (const { files } of ECOSYSTEMS) {
      const install = own.find((each) => each.files === files);
      if (!install && !subject.writes.some((path) => files.includes(baseName(path)))) continue;
      const last = writers.get(files);
      if (last && (install || last.installed)) {
        const reason = `both write ${quote(files[0] ?? '')}`;
        const claim = 'rewrites the same lockfile as';
        const proof = install && last.installed ? { words: install.words, claim } : undefined;
        yield { subject, need: last.need, reason, proof };
      }
      if (install || !last?.installed) writers.set(files, { need: subject, installed: !!install });
    }
    for (const name of own.flatMap(({ packages }) => packages)) {
      installers.set(name.replaceAll('_', '-'), subject);
    }
  }
};
