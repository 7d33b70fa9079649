// A process that asks for the lock when told to, answers, and holds it until it is ended.
import { acquireLock } from '../../../src/engine/run/storage/lock';

process.on('message', ({ folder, request, at }) => {
  while (Date.now() < at);
  try {
    acquireLock(folder, request);
    process.send({ won: true });
  } catch (error) {
    process.send({ won: false, error: error.name, message: error.message });
  }
});
process.send('ready');
