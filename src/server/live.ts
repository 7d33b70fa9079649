import {
  DidChangeWatchedFilesNotification,
  WatchKind,
  type Connection,
  type FileSystemWatcher,
  type InitializeParams,
} from 'vscode-languageserver';
import { URI } from 'vscode-uri';
import { CONFIG_FILE } from '../engine/api/basics';
import { logFailure } from '../engine/api/log';
import { codeLenses } from './features/code-lens';
import { diagnostics } from './features/diagnostics';
import type { OpenFiles, OpenPlan } from './open-files';
import { CHOSE_PLAN, isExtension } from './protocol';

/** Debounces disk changes, since a checkout or an install changes thousands of files. */
const DISK_PAUSE_MS = 200;
const LONGEST_REST_MS = 500;
/**
 * Changes in these folders are ignored, because they are frequent and plans do not refer to them.
 */
const NO_PLAN_NAMES = /\/(\.git|node_modules|\.claude\/run-state)\//;

/** Publishes diagnostics whenever a document, a config or the set of files on disk changes. */
export function keepChecked(connection: Connection, files: OpenFiles, client: InitializeParams) {
  const { workspace } = client.capabilities;
  const [due, watched] = [new Set<string>(), new Set<string>()];
  const lensesOf = new WeakMap<OpenPlan['document'], string>();
  let restUntil = 0;
  let diskTimer: NodeJS.Timeout | undefined;

  async function watch(...watchers: FileSystemWatcher[]) {
    if (!workspace?.didChangeWatchedFiles?.dynamicRegistration) return;
    await connection.client.register(DidChangeWatchedFilesNotification.type, { watchers });
  }

  /** Watches one config file, since the repository's root may be above the editor's open folder. */
  async function watchConfigIn(folder: string) {
    if (watched.has(folder) || !workspace?.didChangeWatchedFiles?.relativePatternSupport) return;
    watched.add(folder);
    await watch({ globPattern: { baseUri: URI.file(folder).toString(), pattern: CONFIG_FILE } });
  }

  /**
   * Refreshes the code lenses only if they changed. VS Code delays drawing lenses after each
   * refresh, so refreshing for every file that a run creates would stop them from updating at all.
   */
  function refreshLenses(plan: OpenPlan) {
    const lenses = JSON.stringify(codeLenses(plan));
    if (!workspace?.codeLens?.refreshSupport || lenses === lensesOf.get(plan.document)) return;
    lensesOf.set(plan.document, lenses);
    connection
      .sendRequest('workspace/codeLens/refresh')
      .catch(logFailure('Refreshing the code lenses'));
  }

  async function check(uri: string) {
    const started = performance.now();
    const file = files.get(uri);
    const found = file ? diagnostics(file, isExtension(client)) : [];
    const ended = performance.now();
    restUntil = ended + Math.min(ended - started, LONGEST_REST_MS);
    const version = files.documents.get(uri)?.version;
    await connection.sendDiagnostics({ uri, version, diagnostics: found });
    if (file?.kind === 'plan') refreshLenses(file);
    if (file?.kind === 'plan' && file.configFolder) await watchConfigIn(file.configFolder);
  }

  /**
   * Schedules a check. After each one the server pauses for as long as it took, so that keystrokes
   * do not queue up.
   */
  function checkSoon(uri: string) {
    if (due.has(uri)) return;
    due.add(uri);
    const run = () => {
      due.delete(uri);
      check(uri).catch(logFailure(`Checking ${uri}`));
    };
    const rest = restUntil - performance.now();
    if (rest > 0) setTimeout(run, rest);
    else setImmediate(run);
  }

  function diskChanged() {
    files.forgetDisk();
    diskTimer ??= setTimeout(() => {
      diskTimer = undefined;
      files.documents.keys().forEach(checkSoon);
      if (workspace?.inlayHint?.refreshSupport)
        connection.languages.inlayHint.refresh().catch(logFailure('Refreshing the inlay hints'));
    }, DISK_PAUSE_MS);
  }

  connection.onInitialized(() => {
    watch(
      { globPattern: `**/${CONFIG_FILE}` },
      { globPattern: '**/*', kind: WatchKind.Create | WatchKind.Delete },
    ).catch(logFailure('Watching the files'));
  });
  connection.onDidChangeWatchedFiles(({ changes }) => {
    if (changes.some(({ uri }) => !NO_PLAN_NAMES.test(uri))) diskChanged();
  });
  connection.onNotification(CHOSE_PLAN, ({ uri }: { uri: string }) => {
    const document = files.documents.get(uri);
    if (!document || files.chosen.has(document)) return;
    files.chosen.add(document);
    diskChanged();
  });
  files.documents.onDidChangeContent(({ document }) => checkSoon(document.uri));
  files.documents.onDidClose(({ document }) => checkSoon(document.uri));
  // In an editor without file watchers, a save is the only sign that the disk has changed.
  files.documents.onDidSave(diskChanged);
}
