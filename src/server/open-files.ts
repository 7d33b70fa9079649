import { dirname, join } from 'node:path';
import { TextDocuments, type Connection } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI, Utils } from 'vscode-uri';
import { CONFIG_FILE, type Diagnostic, type Problem } from '../engine/api/basics';
import {
  checkPlanText,
  configFolder,
  defaultConfig,
  looksLikePlan,
  lostOrders,
  parseConfig,
  planContext,
  readConfig,
  type Analysis,
  type PlanContext,
} from '../engine/api/plans';

export interface OpenPlan extends Analysis {
  kind: 'plan';
  document: TextDocument;
  context: PlanContext;
  configProblems: Problem[];
  /** The folder that holds the plan's config, or would hold it. */
  configFolder: string | undefined;
}

interface OpenConfig {
  kind: 'config';
  document: TextDocument;
  diagnostics: Diagnostic[];
}

export type OpenFile = OpenPlan | OpenConfig;

/** The editor's open documents. Each analysis is cached until the document or the disk changes. */
export class OpenFiles {
  readonly documents = new TextDocuments(TextDocument);
  /**
   * The documents that the user has run or checked. They count as plans even if they do not look
   * like one.
   */
  readonly chosen = new WeakSet<TextDocument>();
  private results = new WeakMap<TextDocument, { version: number; file: OpenFile | undefined }>();

  constructor(connection: Connection) {
    this.documents.listen(connection);
  }

  /** Returns a document's analysis, or undefined if it is neither a plan nor a config. */
  get(uri: string): OpenFile | undefined {
    const document = this.documents.get(uri);
    if (!document) return undefined;
    const known = this.results.get(document);
    if (known?.version === document.version) return known.file;
    const file = analyse(document, known?.file?.kind === 'plan', this.chosen.has(document));
    this.results.set(document, { version: document.version, file });
    return file;
  }

  /** The plan's config as the user sees it: the open document, else the file. */
  configOf({ configFolder }: OpenPlan): TextDocument | undefined {
    if (configFolder === undefined) return undefined;
    const uri = URI.file(join(configFolder, CONFIG_FILE));
    return (
      this.documents.all().find((open) => URI.parse(open.uri).toString() === uri.toString()) ??
      TextDocument.create(
        uri.toString(),
        'yaml',
        0,
        readConfig(configFolder).text.replace(/^\uFEFF/, ''),
      )
    );
  }

  forgetDisk(): void {
    this.results = new WeakMap();
  }
}

/** `wasPlan` means that the previous version was a plan, so the `looksLikePlan` test is skipped. */
function analyse(
  document: TextDocument,
  wasPlan: boolean,
  isChosen: boolean,
): OpenFile | undefined {
  const [uri, text] = [URI.parse(document.uri), document.getText()];
  if (Utils.basename(uri) === CONFIG_FILE) {
    const lost = uri.scheme === 'file' ? lostOrders(dirname(uri.fsPath), text) : [];
    return { kind: 'config', document, diagnostics: [...parseConfig(text).diagnostics, ...lost] };
  }
  if (document.languageId === 'yaml' || !(wasPlan || isChosen || looksLikePlan(text, uri.path)))
    return undefined;
  const surroundings =
    uri.scheme === 'file'
      ? { ...planContext(uri.fsPath), configFolder: configFolder(uri.fsPath) }
      : { context: { config: defaultConfig() }, configProblems: [], configFolder: undefined };
  const analysis = checkPlanText(text, surroundings.context);
  const { isPlan, tasks } = analysis.plan;
  // If the tasks were only guessed, the file gets no code lenses or diagnostics until the user runs
  // a command on it as a plan.
  const isGuess = analysis.diagnostics.some(({ code }) => code === 'guessed-tasks');
  return (isChosen && tasks.length > 0) || (!isGuess && (isPlan || tasks.length > 0))
    ? { kind: 'plan', document, ...surroundings, ...analysis }
    : undefined;
}
