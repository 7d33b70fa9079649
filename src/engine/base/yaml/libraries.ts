/* eslint-disable @typescript-eslint/no-require-imports */
import type * as Ajv from 'ajv';
import type * as Yaml from 'yaml';

// These libraries are loaded on first use, since most commands read no YAML and should start fast.
export const yaml = () => require('yaml') as typeof Yaml;
export const ajv = () => require('ajv') as typeof Ajv;
