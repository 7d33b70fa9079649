// An MCP server with one tool, for an agent to find in the project's settings.
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'docs', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'ask', description: 'Asks', inputSchema: { type: 'object', properties: {} } }],
  }),
  'tools/call': () => ({ content: [{ type: 'text', text: 'The server says forty-two.' }] }),
};

process.stdin.on('data', (lines) => {
  for (const line of String(lines).split('\n').filter(Boolean)) {
    const { id, method, params } = JSON.parse(line);
    const result = results[method]?.(params) ?? {};
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  }
});
