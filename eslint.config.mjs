import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const ban = (message, ...group) => ({ group, message });
const editorApi = ban('Only the extension talks to VS Code.', 'vscode', 'vscode-languageclient*');
const lspTypes = ban('Only the server speaks the protocol.', 'vscode-languageserver*');
const frontEnds = ban(
  'The engine knows no front end.',
  '**/server/*',
  '**/extension/*',
  '**/cli/*',
);
const io = ban(
  'This module is pure: no I/O.',
  ...['node:fs', 'node:fs/*', 'node:child_process', 'node:os', 'execa'],
  ...['**/git/*', '**/store/*', '**/agents/*', '**/config/load'],
);
const imports = (files, ...patterns) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});
const pure = ['src/engine/plan/**', 'src/engine/run/core/**'];

export default tseslint.config(
  { ignores: ['dist/', '.cache/', '.vscode-test/', '**/node_modules/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  // Plain JavaScript here runs on Node, whose globals ESLint does not know.
  { rules: { 'no-undef': 'off' } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/no-non-null-assertion': 'error' },
  },
  imports(['src/engine/**'], editorApi, lspTypes, frontEnds),
  imports(pure, editorApi, lspTypes, frontEnds, io),
  { files: pure, rules: { 'no-restricted-globals': ['error', 'Date', 'process', 'performance'] } },
  imports(
    ['src/server/**'],
    editorApi,
    ban('The server runs nothing.', 'execa', 'node:child_process', '**/engine/{run,git}/**'),
    ban('The server knows no other front end.', '**/extension/*', '**/cli/*'),
  ),
  imports(['src/cli/**'], editorApi, ban('The command line needs no editor.', '**/extension/*')),
  imports(['src/extension/**'], ban('The extension needs no command line.', '**/cli/*')),
);
