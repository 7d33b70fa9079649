import {
  CodeActionKind,
  createConnection,
  TextDocumentSyncKind,
  type InitializeParams,
  type ServerCapabilities,
  type TextDocumentPositionParams,
} from 'vscode-languageserver/node';
import { debug, setLogSink } from '../engine/api/log';
import { codeLenses } from './features/code-lens';
import { complete, TRIGGER_CHARACTERS } from './features/completion';
import { codeActions } from './features/diagnostics';
import { hover } from './features/hover';
import { inlayHints } from './features/inlay-hints';
import { definition, links, references } from './features/navigation';
import { outline } from './features/outline';
import { prepareRename, rename } from './features/rename';
import { keepChecked } from './live';
import { OpenFiles, type OpenFile, type OpenPlan } from './open-files';
import { isExtension } from './protocol';

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
  codeLensProvider: {},
  completionProvider: { triggerCharacters: TRIGGER_CHARACTERS },
  definitionProvider: true,
  documentLinkProvider: {},
  documentSymbolProvider: { label: 'Planloom' },
  hoverProvider: true,
  inlayHintProvider: true,
  referencesProvider: true,
  renameProvider: { prepareProvider: true },
};

/** Serves on the transport that the process's arguments name: `--stdio` or `--node-ipc`. */
function startServer(): void {
  const connection = createConnection();
  const files = new OpenFiles(connection);
  let client: InitializeParams | undefined;

  type Params = { textDocument: { uri: string } } & Partial<TextDocumentPositionParams>;
  const onFile =
    <P extends Params, R>(answer: (file: OpenFile, offset: number, params: P) => R) =>
    (params: P) => {
      const file = files.get(params.textDocument.uri);
      if (!file) return null;
      return answer(file, params.position ? file.document.offsetAt(params.position) : 0, params);
    };
  const onPlan = <P extends Params, R>(answer: (plan: OpenPlan, offset: number, params: P) => R) =>
    onFile((file, offset, params: P) =>
      file.kind === 'plan' ? answer(file, offset, params) : null,
    );

  connection.onInitialize((params) => {
    client = params;
    setLogSink((line, failed) => connection.console[failed ? 'error' : 'log'](line), process.env);
    debug(`The language server started on Node.js ${process.versions.node}`);
    keepChecked(connection, files, params);
    return { capabilities: CAPABILITIES, serverInfo: { name: 'planloom' } };
  });
  connection.onCodeAction(
    onFile((file, _, params) => codeActions(file, params, isExtension(client))),
  );
  connection.onCodeLens(onPlan(codeLenses));
  connection.onCompletion(
    onFile((file, offset, { context }) =>
      complete(file, offset, {
        trigger: context?.triggerCharacter,
        snippets: client?.capabilities.textDocument?.completion?.completionItem?.snippetSupport,
        reopens: isExtension(client),
      }),
    ),
  );
  connection.onDefinition(onPlan(definition));
  connection.onDocumentLinks(onPlan(links));
  connection.onDocumentSymbol(onPlan(outline));
  connection.onHover(onFile(hover));
  connection.languages.inlayHint.on(onPlan((plan, _, { range }) => inlayHints(plan, range)));
  connection.onReferences(
    onPlan((plan, offset, { context }) =>
      references(plan, offset, context.includeDeclaration, isExtension(client)),
    ),
  );
  connection.onPrepareRename(onPlan(prepareRename));
  connection.onRenameRequest(
    onPlan((plan, offset, { newName }) => rename(plan, offset, newName, files.configOf(plan))),
  );
  connection.listen();
}

startServer();
