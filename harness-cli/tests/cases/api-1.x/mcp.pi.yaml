modes: [session, rpc]
extensions: ["builtin:mcp", "builtin:codemode"]
tests:
  - name: Pi's own client calls a mock server, whose errors reach the model
    mockMcp:
      stock: { exposure: direct, tools: { count: { result: ["3 {{input.item}}", { content: sold out, isError: true }] } } }
    script:
      - when: How many?
        then:
          - { calls: mcp__stock__count, with: { item: pears }, expect: { text: 3 pears } }
          - { calls: mcp__stock__count, with: { item: figs }, expect: { isError: true, text: { $contains: sold out } } }
          - says: Done.
    expect: { mcpCalls: [{ server: stock, tool: count, input: { item: pears } }, { input: { item: figs } }] }
  - name: a gate reads a tool's hints
    modes: [session]
    extensions: ["builtin:mcp", ../ext/hint-gate.ts]
    mockMcp:
      stock:
        exposure: direct
        tools:
          count:
            annotations: { readOnlyHint: true }
            outputSchema: { type: object, required: [left] }
            result: { content: three, details: { left: 3 } }
          sell: { annotations: { destructiveHint: true }, result: sold }
    script:
      - when: Sell
        then:
          - { calls: mcp__stock__count, expect: { text: { $contains: three } } }
          - { calls: mcp__stock__sell, expect: { outcome: blocked } }
          - says: Done.
  - name: a call that codemode makes is nested
    tools: [codemode, read]
    script:
      - when: Script it
        then: [{ calls: codemode, with: { code: "return await tools.read({ path: 'a' })" } }, { says: Done. }]
    mockTools: { read: text }
    expect: { toolSequence: [codemode], nestedCalls: [{ toolName: read, mocked: true, parentToolCallId: call_0_0 }] }
