name: output and files that a command did not wait for belong to its entry
modes: [session, rpc]
extensions: [../ext/thrower.ts]
script:
  - when: /flood
    expect:
      stderr: { $matches: 'LAST\n$' }
      files: { late.txt: { $len: 8000004 }, stream.txt: LAST }
