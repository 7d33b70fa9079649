/* eslint-disable @typescript-eslint/no-require-imports */
import type * as Ajv from 'ajv';
import type * as Yaml from 'yaml';

// Loaded on first use: most commands meet no YAML, and should not pay for these at start-up.
export const yaml = () => require('yaml') as typeof Yaml;
export const ajv = () => require('ajv') as typeof Ajv;
