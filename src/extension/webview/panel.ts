import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { inBackground } from '../background';

/** The pages' scripts and styles are built beside the extension's own bundle. */
const dist = vscode.Uri.file(__dirname);

type PageName = 'approval' | 'graph' | 'preview' | 'waiting';

type Placement = Parameters<typeof vscode.window.createWebviewPanel>[2];

export const createPanel = (name: PageName, title: string, where: Placement) =>
  vscode.window.createWebviewPanel(`planloom.${name}`, title, where, {
    enableFindWidget: true,
    retainContextWhenHidden: true,
  });

/**
 * Loads a page, and returns the function that shows a model on it. The HTML contains no user text,
 * which prevents injection: models are sent as messages, and the page builds text nodes from them.
 */
export function loadPage<Model, Request>(
  panel: vscode.WebviewPanel | vscode.WebviewView,
  name: PageName,
  onRequest: (request: Request) => void,
): (model: Model) => void {
  const { webview } = panel;
  const asset = (type: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, `${name}-page.${type}`)).toString();
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${asset('css')}">
  </head>
  <body><script nonce="${nonce}" src="${asset('js')}"></script></body>
</html>`;

  let latest: Model | undefined;
  let closed = false;
  function send() {
    if (latest && !closed) inBackground(`Drawing the ${name} page`, webview.postMessage(latest));
  }
  // A page says "ready" each time it loads, as it does again when moved to another window.
  webview.onDidReceiveMessage((request: Request | 'ready') =>
    request === 'ready' ? send() : onRequest(request),
  );
  if ('reveal' in panel) {
    panel.iconPath = vscode.Uri.joinPath(dist, '../src/extension/media/icon.svg');
    panel.onDidChangeViewState(send);
  }
  panel.onDidDispose(() => (closed = true));
  return (model) => {
    latest = model;
    send();
  };
}
