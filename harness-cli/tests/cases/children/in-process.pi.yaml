modes: [session, rpc]
extensions: [../ext/asks-model.ts]
tests:
  - name: interleaved sessions in the same process keep to their own scripts, and are not mocked
    mockTools: { read: mocked }
    files: { a.txt: real }
    children:
      - match: { text: beta }
        then: [{ calls: read, with: { path: a.txt }, delayMs: 30 }, { says: B, sees: { text: { $contains: real } } }]
      - match: { text: alpha }
        then: [{ fails: cut }, { calls: read, with: { path: a.txt } }, { says: A }]
    script: [{ when: /delegate alpha beta }]
    expect: { ui: [{ args: [A B] }], toolCalls: [], requests: [], messages: [], retries: 0 }
  - name: an extension's own question to the model takes the turn's reply
    modes: [session]
    script: [{ when: /direct Why, then: [{ says: Because., sees: { text: Why } }] }]
    expect: { ui: [{ args: [Because.] }], requests: { $len: 1 } }
