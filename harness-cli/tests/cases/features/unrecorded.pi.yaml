extensions: [../ext/unmocked.ts]
tests:
  - name: nothing happened
    modes: [session, rpc, print]
    script:
      - { when: /nothing, expect: { http: [], spawns: [], leaks: [], mcpCalls: [], requests: [] } }
      - when: Go
        then: [{ calls: bash, with: { command: "true" } }, { says: Done. }]
    expect: { http: [], spawns: [], leaks: [], mcpCalls: [], otherPrograms: [] }
  - name: something else happened
    script: [{ when: /fetch }, { when: /run true }, { when: /nothing, expect: { http: [], spawns: [] } }]
    expect:
      http: { $contains: { method: post }, $none: { url: { $contains: /there } } }
      spawns: { $contains: { command: "true" }, $none: { command: rm } }
  - name: a real program leaves the calls of stand-ins as they are
    mockCommands: { git: {} }
    script: [{ when: /run true }, { when: /run git status }, { when: /shell git log }]
    expect:
      spawns: { $all: [[{ args: [status] }, { args: [log] }], { $none: { args: { $contains: push } } }] }
      otherPrograms: [{ command: "true" }]
  - name: what is running now is no leak once it has been stopped
    script:
      - { when: /tick, expect: { leaks: [{ what: an interval of 1000 ms, stillRunning: true }] } }
      - { do: restart, expect: { leaks: [] } }
    expect: { leaks: [] }
