name: a result that no such server could give
extensions: [ext/mcp-client.ts]
env: { MCP_URL: "{{harness.mcp.stock}}" }
mockMcp: { stock: { tools: { count: { outputSchema: { type: object, required: [left] }, result: three } } } }
script: [{ when: "/call count {}" }]
