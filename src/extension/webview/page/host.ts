/// <reference types="vscode-webview" />

const api = acquireVsCodeApi();

/**
 * Calls `render` with each model that the extension sends, and returns a function that sends
 * requests back.
 */
export function connect<Model, Request>(render: (model: Model) => void) {
  window.addEventListener('message', (event: MessageEvent<Model>) => render(event.data));
  api.postMessage('ready');
  return (request: Request) => api.postMessage(request);
}

/** Stores the state that the extension receives when VS Code restores the page after a reload. */
export const remember = (state: unknown) => api.setState(state);
