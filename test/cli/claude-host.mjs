// Plays the person in a headless Claude Code: it sends each message in turn, accepts every form,
// and allows every tool but `ExitPlanMode`, which it leaves unanswered.
// It prints the forms and the replies as JSON.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const [flags, messages] = JSON.parse(process.argv[2]);
const streams = ['--input-format=stream-json', '--output-format=stream-json', '--verbose'];
const claude = spawn('claude', ['-p', ...streams, '--permission-prompt-tool=stdio', ...flags], {
  stdio: ['pipe', 'pipe', 'inherit'],
  timeout: 240_000,
});
const send = (message) => claude.stdin.write(`${JSON.stringify(message)}\n`);
const seen = { forms: [], replies: [] };

function sayNext() {
  if (messages.length === 0) claude.stdin.end();
  else send({ type: 'user', message: { role: 'user', content: messages.shift() } });
}

function answer({ subtype, message, input }) {
  if (subtype !== 'elicitation') return { behavior: 'allow', updatedInput: input };
  seen.forms.push(message);
  return { action: 'accept', content: {} };
}

createInterface({ input: claude.stdout }).on('line', (line) => {
  const { type, request, request_id, result } = JSON.parse(line);
  if (type === 'control_request' && request.tool_name !== 'ExitPlanMode') {
    const response = { subtype: 'success', request_id, response: answer(request) };
    send({ type: 'control_response', response });
  } else if (type === 'result') {
    seen.replies.push(result);
    sayNext();
  }
});
claude.on('close', () => console.log(JSON.stringify(seen)));
sayNext();
