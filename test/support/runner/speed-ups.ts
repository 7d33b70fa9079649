// Imported before any scratch folder is made, and only by test runs. The benchmark uses the same
// helpers, and must measure a real disk and a command line that starts as it does for users.
import { keepScratchInMemory } from '../environment';

keepScratchInMemory();
process.env.PLANLOOM_TEST_CACHES_CODE = '1';
