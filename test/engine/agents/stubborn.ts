import { nodeAgent, processIn } from './jobs';

const STUBBORN = `
  process.on('SIGTERM', () => fs.appendFileSync('signals', 'SIGTERM '));
  setInterval(() => {}, 1000);`;

/** An agent that ignores SIGTERM, as does its grandchild in another process group. */
export const stubbornAgent = () => {
  const grandchild = `${STUBBORN} fs.writeFileSync('grandchild', String(process.pid));`;
  const child = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(grandchild)}], { detached: true, env: {}, stdio: 'ignore' })`;
  return nodeAgent(`${STUBBORN}
    child_process.spawn(process.execPath, ['-e', ${JSON.stringify(child)}]);
    fs.writeFileSync('agent', String(process.pid));`);
};

export const bothOf = async (job) => [
  await processIn(job, 'agent'),
  await processIn(job, 'grandchild'),
];
