# The keys under seen.json are the parts of Pi's API that a scenario has reached. A test compares them with Pi's declarations.
extensions: [../ext/witness.ts]
models: [{ id: acme/wise, reasoning: true }]
mockTools: { bash: listed }
tests:
  - name: what Pi 1.0 added
    modes: [tui]
    mockMcp: { wiki: { tools: { find: { result: found } } } }
    env: { MCP_URL: "{{harness.mcp.wiki}}" }
    script:
      - { when: Go, then: [{ calls: look }, { says: Done. }] }
      - when: /newer
    expect:
      json:
        seen.json:
          context_with_system: true
          provider_stream_event: true
          agent_before_settle: true
          registerToolRenderer: true
          registerPendingNamespace: true
          registerMcpServer: true
          mcp_servers_change: true
          unregisterVirtualModel: true
          tools: { $contains: bash }
          executeTool: listed
          getSettings: "off"
          appendUsage: search
          getPendingNamespaces: 1
          getMcpServers: [mine]
          unregisterMcpServer: 0
          registerVirtualModel: Auto
  - name: warming the cache of a model whose cache is about to expire
    settings: { cacheWarming: idle, defaultProvider: acme, defaultModel: wise }
    files:
      ~/.pi/agent/models.json: '{ "providers": { "acme": { "modelOverrides": { "wise": { "promptCache": { "short": 10.1 } } } } } }'
    script:
      - { when: Go, then: [{ says: Done., usage: { input: 50000, output: 1 } }] }
      - { do: wait, until: { json: { seen.json: { cache_warming_decision: true } } } }
    expect:
      json:
        seen.json:
          cache_warming_decision: true
