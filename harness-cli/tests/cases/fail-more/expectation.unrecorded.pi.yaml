extensions: [../ext/unmocked.ts]
tests:
  - name: a request with no mock => without `mockHttp`
    modes: [session, print]
    script: [{ when: /fetch }]
    expect: { http: [] }
  - name: one of node:http => without `mockHttp`
    script: [{ when: /get, expect: { http: [] } }]
  - name: one from a worker => without `mockHttp`
    script: [{ when: /worker }]
    expect: { http: { $none: { url: { $contains: /here } } } }
  - name: a body that nothing saw => looks at `body` in `http`, which went unrecorded
    script: [{ when: /fetch }]
    expect: { http: { $none: { body: secret } } }
  - name: a program with no stand-in => `mockCommands`
    script: [{ when: /run true }]
    expect: { spawns: [] }
  - name: one in a shell => which `spawns` does not list
    script: [{ when: "/shell true && uname -s" }]
    expect: { spawns: { $none: { command: uname } } }
  - name: one beside a stand-in => ran `uname -s`, which `spawns` does not list
    mockCommands: { git: {} }
    script: [{ when: /run git status }, { when: /run uname -s }]
    expect: { spawns: { $contains: { command: git }, $none: { command: uname } } }
  - name: a server that may speak MCP => reach a server of `mockMcp`
    script: [{ when: /fetch }]
    expect: { mcpCalls: [] }
  - name: leaks before the shutdown => Pi has not shut down yet
    script: [{ when: /tick, expect: { leaks: [] } }]
