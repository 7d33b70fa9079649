import { createRequire } from 'node:module';
import { join } from 'node:path';
import { TOOLS } from './tools';

/** What each reply of the mock says it used. */
const USAGE = { input_tokens: 1000, output_tokens: 200 };

export const reportOf = (task_status, more = {}) => JSON.stringify({ task_status, ...more });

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
};

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text }) => text ?? '').join('\n') : (content ?? '');

/**
 * A model on loopback. `scripts` maps a text in the prompt to the steps to take, one for each reply:
 * `{run}`, `{write, content}`, `{read}`, `{tool, input}`, `{say}` or `{status, error}`.
 */
export async function startModel(scripts) {
  const { LLMock } = createRequire(join(TOOLS, 'package.json'))('@copilotkit/aimock');
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 200 });
  const requests = [];
  mock.on({ predicate: () => true }, ({ model, messages, tools = [] }) => {
    const said = (role) => messages.filter((message) => message.role === role).map(textOf);
    const prompt = said('user').join('\n');
    const results = said('tool');
    const names = tools.map((tool) => tool.function.name);
    const script = Object.keys(scripts).find((text) => prompt.includes(text));
    const step = scripts[script]?.[results.length] ?? { say: `All done.\n${reportOf('done')}` };
    const system = said('system').join('\n');
    requests.push({ model, script, prompt, system, results, tools: names, billed: !step.error });
    if (step.error) return step;
    if ('say' in step) return { content: step.say, usage: USAGE };

    const dialect = names.includes('Read')
      ? DIALECTS.Bash
      : names.includes('read_file')
        ? DIALECTS.run_shell_command
        : DIALECTS.exec_command;
    const verb = Object.keys(dialect).find((key) => key in step);
    const [name, input] = verb ? dialect[verb](step[verb], step.content) : [step.tool, step.input];
    return { toolCalls: [{ name, arguments: JSON.stringify(input) }], usage: USAGE };
  });
  return { url: await mock.start(), requests, stop: () => mock.stop() };
}
