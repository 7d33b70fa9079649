import * as vscode from 'vscode';

/** The API for MCP servers. It came with VS Code 1.101, which is later than the oldest one supported. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => object;
  lm: {
    registerMcpServerDefinitionProvider(
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<unknown>;
        provideMcpServerDefinitions(): object[];
      },
    ): vscode.Disposable;
  };
}

/** Offers `planloom mcp` to the editor's chat, with one server for each folder of a trusted workspace. */
export function offerToChat(context: vscode.ExtensionContext): vscode.Disposable {
  const { McpStdioServerDefinition: Server, lm } = vscode as unknown as McpApi;
  if (!Server) return vscode.Disposable.from();
  const { version } = context.extension.packageJSON as { version: string };
  const args = [context.asAbsolutePath('dist/cli.js'), 'mcp'];
  // In the desktop editor, `execPath` is Electron.
  const env = { ELECTRON_RUN_AS_NODE: '1' };
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    lm.registerMcpServerDefinitionProvider('planloom', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        const folders = (vscode.workspace.isTrusted && vscode.workspace.workspaceFolders) || [];
        return folders.map(({ name, uri }) => {
          const label = folders.length > 1 ? `Planloom (${name})` : 'Planloom';
          const server = new Server(label, process.execPath, args, env, version);
          return Object.assign(server, { cwd: uri });
        });
      },
    }),
  );
}
