extensions: [../ext/panel.ts]
tests:
  - name: the record has what the extensions published, from their loading on, and not the test's own
    modes: [session, rpc]
    script:
      - { do: emit, channel: ping, data: 1, expect: { bus: [{ channel: pong, data: 1 }] } }
      - { do: newSession, expect: { bus: [{ channel: loaded }] } }
      - { when: /share, expect: { bus: [{ channel: shared, data: { ctx: { ui: "[function]" } } }] } }
    expect: { bus: { $first: { channel: loaded, data: { early: true } } } }
  - name: a component's result is mocked
    modes: [session, tui]
    mockUI: { custom: [{ picked: [1] }, null] }
    script:
      - { when: /panel, expect: { ui: [{ method: custom, returnValue: { picked: [1] } }, { args: ['{"picked":[1]}'] }] } }
      - { when: /panel, expect: { ui: { $last: { args: ["null"] } } } }
  - name: over RPC it keeps Pi's own result, and the agent folder moves in any mode
    modes: [rpc]
    mockUI: { custom: mocked }
    agentDir: agent
    script:
      - { when: /panel, expect: { ui: { $last: { args: [nothing] } } } }
      - { when: /where, expect: { ui: [{ args: ["{{cwd}}/agent"] }] } }
  - name: Pi finds its model and the test's files in another agent folder
    agentDir: ~/elsewhere
    files: { ~/elsewhere/APPEND_SYSTEM.md: Speak softly. }
    script:
      - { when: /where, expect: { ui: [{ args: ["{{home}}/elsewhere"] }] } }
      - { when: Hi, then: [{ says: Hi., sees: { system: { $contains: Speak softly. } } }] }
    expect: { files: { ~/.pi/agent/settings.json: null } }
  - name: and the next test has the usual one
    script: [{ when: /where, expect: { ui: [{ args: ["{{home}}/.pi/agent"] }] } }]
