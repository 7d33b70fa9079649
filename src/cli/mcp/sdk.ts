// The MCP SDK is large, so it is built as a bundle of its own, which only `planloom mcp` loads.
export { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
export { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
export { boolean, enum as oneOf, number, string } from 'zod';
