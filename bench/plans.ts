import { setTimeout as pause } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import MarkdownIt from 'markdown-it';
import { hasCorpus } from '../test/support/corpus';
import { median } from './figures';
import { measuredServer } from './measured-server';
import { largePlan, largePlanOfRealTasks, manyTasks } from './sample-plans';

// Never written: the server is only told of it, and looks for its files in this repository.
const URI = pathToFileURL(`${__dirname}/plan.md`).href;

const [WARM_UP, EDITS, ROUNDS] = [60, 60, 7];

const ratio = (a: number, b: number) => `${(a / b).toFixed(1)}x`;
const pair = (a: number, b: number) => `${a.toFixed(1)} / ${b.toFixed(1)} = ${ratio(a, b)}`;

const ownCpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

async function timed(cpuMs: () => number | Promise<number>, work: () => unknown) {
  const cpuBefore = await cpuMs();
  const started = performance.now();
  await work();
  const wall = performance.now() - started;
  return { wall, cpu: (await cpuMs()) - cpuBefore };
}

type Timing = Awaited<ReturnType<typeof timed>>;

const medianOf = (timings: Timing[], kind: keyof Timing) => median(timings.map((t) => t[kind]));

/** One letter typed into a step in the middle of the plan, in turn with one markdown-it parse. */
async function editToDiagnostics(text: string) {
  const [server, markdown, lines] = [await measuredServer(URI), new MarkdownIt(), text.split('\n')];
  const line = lines.findIndex((each, at) => at > lines.length / 2 && each.startsWith('Run: '));
  const [edits, parses]: Timing[][] = [[], []];
  await server.open(text);
  for (let round = 0; round < WARM_UP + EDITS; round++) {
    const edit = await timed(server.cpuMs, () => server.type(line, 'x'));
    // Nobody types the next letter sooner.
    await pause(30);
    const parse = await timed(ownCpuMs, () => markdown.parse(text, {}));
    if (round < WARM_UP) continue;
    edits.push(edit);
    parses.push(parse);
  }
  await server.stop();
  return {
    KB: Math.round(Buffer.byteLength(text) / 1000),
    'elapsed ms': pair(medianOf(edits, 'wall'), medianOf(parses, 'wall')),
    'CPU ms': pair(medianOf(edits, 'cpu'), medianOf(parses, 'cpu')),
  };
}

/** From opening a plan to its diagnostics, with nothing remembered of it; and the memory it holds. */
async function growth(planOf: (tasks: number) => string) {
  const server = await measuredServer(URI);
  const [large, small, tiny] = [5000, 500, 2].map(planOf);
  const opening = async (text: string) => {
    await server.open(tiny);
    return timed(server.cpuMs, () => server.open(text));
  };
  // The same number of tasks at each size, so that both run equally warm and collect their own garbage.
  const meanCpuMs = async (text: string, times: number) => {
    let total = 0;
    for (let round = 0; round < times; round++) total += (await opening(text)).cpu;
    return total / times;
  };
  const heldMB = async (text: string) => {
    await server.open(tiny);
    const before = await server.heldBytes();
    await server.open(text);
    return ((await server.heldBytes()) - before) / 1e6;
  };
  await meanCpuMs(large, 2);
  const [larges, smalls]: number[][] = [[], []];
  // In turns, so that both meet the machine at the same speed.
  for (let round = 0; round < ROUNDS; round++) {
    larges.push(await meanCpuMs(large, 1));
    smalls.push(await meanCpuMs(small, 10));
  }
  const row = {
    'CPU ms': pair(median(larges), median(smalls)),
    'MB held': pair(await heldMB(large), await heldMB(small)),
  };
  await server.stop();
  return row;
}

/** Prints what a keystroke costs the built language server, and how its work grows with a plan. */
export async function benchPlans(): Promise<void> {
  console.log('Edit to diagnostics / one markdown-it parse (medians; target 2x or less)');
  console.table({
    annotated: await editToDiagnostics(largePlan(true)),
    unannotated: await editToDiagnostics(largePlan(false)),
    ...(hasCorpus && { 'corpus tasks': await editToDiagnostics(largePlanOfRealTasks()) }),
  });

  console.log('Opening 5,000 tasks / 500 tasks (medians; target 12x or less)');
  const rows: Record<string, object> = {};
  const files = {
    'five to a file': (task: number) => `src/routes-${Math.floor(task / 5)}.ts`,
    'all write one file': () => 'src/routes.ts',
  };
  for (const [name, modifies] of Object.entries(files)) {
    for (const annotated of [true, false]) {
      const label = `${name}, ${annotated ? 'annotated' : 'unannotated'}`;
      rows[label] = await growth((tasks) => manyTasks(tasks, { annotated, modifies }));
    }
  }
  console.table(rows);
}
