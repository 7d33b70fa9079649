// Preloaded into the command line, whose bundle takes as long to compile as most commands take to
// run. Node 20 has no NODE_COMPILE_CACHE, so this keeps V8's code from one start to the next.
/* eslint-disable @typescript-eslint/no-require-imports -- `--require` loads CommonJS */
const fs = require('node:fs');
const Module = require('node:module');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

const prefix = process.env.PLANLOOM_TEST_CODE_CACHE;
delete process.env.PLANLOOM_TEST_CODE_CACHE;
const load = require.extensions['.js'];

// The first file that Node loads is the bundle. Any other is loaded as usual.
require.extensions['.js'] = (module, filename) => {
  require.extensions['.js'] = load;
  // V8 compares only the length of the source, so a new build needs a new name.
  const cache = `${prefix}-${fs.statSync(filename).mtimeMs}`;
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const source = fs.readFileSync(filename, 'utf8').replace(/^#!.*/, '');
  const script = new Script(Module.wrap(source), { filename, cachedData });
  if (!cachedData) {
    // On exit, the code includes every function that the command has called.
    process.once('exit', () => {
      if (!fs.existsSync(dirname(cache))) return;
      fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      fs.renameSync(`${cache}.${process.pid}`, cache);
    });
  }
  const { exports } = module;
  const scope = [exports, Module.createRequire(filename), module, filename, dirname(filename)];
  script.runInThisContext().apply(exports, scope);
};
