extensions: [../ext/lifecycle.ts]
timeoutMs: 6000
tests:
  - name: a live interval => Pi answered, but had not exited
    modes: [print]
    env: { FAULT: interval }
    script: [{ when: Hello, then: [{ says: Hi. }] }]
  - name: a wait => the record's files["never.txt"] was missing
    script: [{ do: wait, until: { files: { never.txt: x } } }]
