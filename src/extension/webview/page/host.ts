/// <reference types="vscode-webview" />

const api = acquireVsCodeApi();

/** Calls `render` with each model that the extension shows, and returns the way to answer it. */
export function connect<Model, Request>(render: (model: Model) => void) {
  window.addEventListener('message', (event: MessageEvent<Model>) => render(event.data));
  api.postMessage('ready');
  return (request: Request) => api.postMessage(request);
}

/** What the extension is given when the editor restores the page after a reload. */
export const remember = (state: unknown) => api.setState(state);
