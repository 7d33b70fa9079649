import MarkdownIt, { type Token } from 'markdown-it';
import { html, type Child } from '../../webview/page/dom';

const CODE_AND_LISTS = ['backticks', 'code', 'fence', 'list'];

/** Builds elements from the tokens, so that no markup is ever parsed as HTML. */
function nodesOf(tokens: Token[]): Child[] {
  const nodes: Child[] = [];
  for (let token; (token = tokens.shift()) && token.nesting >= 0;) {
    const { type, tag, content, markup, children } = token;
    if (token.nesting > 0) {
      const start = token.attrGet('start') ?? undefined;
      nodes.push(html(tag as keyof HTMLElementTagNameMap, { start }, nodesOf(tokens)));
    } else if (type === 'code_inline') {
      // In `Hello ${name}`, the backticks belong to the template literal.
      const isTemplate = markup === '`' && content.includes('${');
      nodes.push(html('code', {}, isTemplate ? markup + content + markup : content));
    } else if (token.block && tag === 'code') {
      nodes.push(html('pre', { tabindex: 0 }, content.replace(/\n$/, '')));
    } else nodes.push(children ? nodesOf(children) : content);
  }
  return nodes;
}

function renderer(rules: string[]) {
  const parser = new MarkdownIt('zero').enable(rules);
  return (text: string) => nodesOf(parser.parse(text, {}));
}

/** An agent's words. Only code and lists are formatted, so `__init__` and `a * b` stay as typed. */
export const agentText = renderer(CODE_AND_LISTS);

/** A plan's text. Links and images stay text. */
export const planText = renderer([...CODE_AND_LISTS, 'emphasis', 'escape']);
