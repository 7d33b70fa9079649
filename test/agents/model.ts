import { createRequire } from 'node:module';
import { join } from 'node:path';
import { TOOLS } from './tools';
import { CODE_TOOL, startWire } from './wire';

/** What each reply of the mock says it used. */
const USAGE = { input_tokens: 1000, output_tokens: 200 };

export const reportOf = (task_status, more = {}) => JSON.stringify({ task_status, ...more });

/** A step that ends a turn with a closing report. */
export const reports = (text, status, more?) => ({ say: `${text}\n${reportOf(status, more)}` });

/** A step that never ends, and leaves a process that ignores SIGTERM once it has written `1.txt`. */
export const HANGS = {
  run: `nohup sh -c "trap '' TERM; echo draft > 1.txt; sleep 602" > /dev/null 2>&1 & sleep 603`,
};

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Each agent's own tool calls, keyed by the name of its shell tool. */
const DIALECTS = {
  Bash: {
    run: (command) => ['Bash', { command }],
    write: (path, content) => ['Write', { file_path: path, content }],
    read: (path) => ['Read', { file_path: path }],
  },
  exec_command: {
    run: (cmd) => ['exec_command', { cmd }],
    write: (path, content) => {
      const added = content.trimEnd().replace(/^/gm, '+');
      const patch = `*** Begin Patch\n*** Add File: ${path}\n${added}\n*** End Patch`;
      return ['exec_command', { cmd: `apply_patch <<'PATCH'\n${patch}\nPATCH` }];
    },
    read: (path) => ['exec_command', { cmd: `cat ${quoted(path)}` }],
  },
  run_shell_command: {
    run: (command) => ['run_shell_command', { command }],
    write: (path, content) => ['write_file', { file_path: path, content }],
    read: (path) => ['read_file', { file_path: path }],
  },
  bash: {
    run: (command) => ['bash', { command, description: 'A step' }],
    write: (path, content) => ['write', { filePath: path, content }],
    read: (path) => ['read', { filePath: path }],
  },
};

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text }) => text ?? '').join('\n') : (content ?? '');

const DONE = { say: `All done.\n${reportOf('done')}` };

/** The tool call for a step, as the agent that offers these tools would make it. */
function callOf(step, tools) {
  const readers = { Read: 'Bash', read_file: 'run_shell_command', read: 'bash' };
  const dialect = DIALECTS[readers[tools.find((tool) => readers[tool])] ?? 'exec_command'];
  const verb = Object.keys(dialect).find((key) => key in step);
  if (!verb) return [step.tool, step.input];
  const [name, input] = dialect[verb](step[verb], step.content);
  if (name !== 'exec_command' || tools.includes(name)) return [name, input];
  return [CODE_TOOL, { code: `text(await tools.${name}(${JSON.stringify(input)}))` }];
}

/**
 * A model on loopback. `scripts` maps a text in the prompt to the steps to take, one for each reply
 * of a session: `{run}`, `{write, content}`, `{read}`, `{tool, input}`, `{say}` or `{status, error}`.
 * A refusal with `once` holds for one turn, and the next turn takes the step after it.
 */
export async function startModel(scripts) {
  const { LLMock } = createRequire(join(TOOLS, 'package.json'))('@copilotkit/aimock');
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 200 });
  const requests = [];
  const refusedPrompts = new Map();
  const isOver = (step, prompt) => step.once && (refusedPrompts.get(step) ?? prompt) !== prompt;
  mock.on({ predicate: () => true }, ({ model, messages, tools = [] }) => {
    const said = (role) => messages.filter((message) => message.role === role).map(textOf);
    const prompt = said('user').join('\n');
    const results = said('tool');
    const names = tools.map((tool) => tool.function.name);
    const script = Object.keys(scripts).find((text) => prompt.includes(text));
    const steps = (scripts[script] ?? []).filter((step) => !isOver(step, prompt));
    const answers = said('assistant').filter((text) => steps.some(({ say }) => say === text));
    const step = steps[results.length + answers.length] ?? DONE;
    const system = said('system').join('\n');
    const billed = !step.error;
    requests.push({ model, script, prompt, system, results, answers, tools: names, billed });
    if (step.once) refusedPrompts.set(step, prompt);
    if (step.error) return wire.refuse(step);
    if ('say' in step) return { content: step.say, usage: USAGE };
    const [name, input] = callOf(step, names);
    return { toolCalls: [{ name, arguments: JSON.stringify(input) }], usage: USAGE };
  });
  const wire = await startWire(await mock.start());
  return { url: wire.url, requests, bodies: wire.bodies };
}
