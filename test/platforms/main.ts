// node main.js CLI TITLE: runs one scenario against this build of the command line.
import { SCENARIOS } from './scenarios';

const [cli, title] = process.argv.slice(2);

SCENARIOS[title](cli)
  .then(() => console.log('The scenario passed.'), console.log)
  .finally(() => process.exit());
