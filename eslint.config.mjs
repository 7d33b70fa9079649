import js from '@eslint/js';
import tseslint from 'typescript-eslint';

// The rules on imports are in .dependency-cruiser.mjs.
const pure = ['src/engine/base/**', 'src/engine/plan/**', 'src/engine/run/core/**'];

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
  {
    files: pure,
    rules: {
      'no-restricted-globals': ['error', 'process', 'performance'],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'Identifier[name="Date"]:not(MemberExpression[property.name="parse"] > *, NewExpression[arguments.length=1] > *)',
          message:
            'Pure code reads no clock. It may only parse or format a time that it was given.',
        },
      ],
    },
  },
  {
    files: ['src/{extension,server,cli}/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...[
          'CatchClause[param=null]',
          'CallExpression[callee.property.name="catch"] > :function[params.length=0]',
          'CallExpression[callee.property.name="then"] > :function:nth-child(2)[params.length=0]',
        ].map((selector) => ({ selector, message: 'Show the error, or log it with logFailure.' })),
      ],
    },
  },
);
