name: a mock MCP server refuses what a real one would, and keeps its results for good calls
extensions: [../ext/mcp-client.ts]
env: { MCP_URL: "{{harness.mcp.stock}}" }
mockMcp:
  stock:
    tools:
      count: { inputSchema: { type: object, properties: { item: { type: string } } }, result: [first, second] }
script:
  - { when: '/call count {"item":1}', expect: { ui: [{ args: [{ $matches: "^error: .*inputSchema: at /item, 1 is not" }] }] } }
  - { when: "/call none {}", expect: { ui: [{ args: ["-32602"] }] } }
  - { when: '/call count {"item":"figs"}', expect: { ui: [{ args: ["ok: first"] }] } }
expect: { mcpCalls: [{ input: { item: 1 } }, { tool: none }, { input: { item: figs } }] }
