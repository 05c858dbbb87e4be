extensions: [../ext/faulty.ts]
tests:
  - { name: a hook that throws => bad hook, script: [{ when: Go, then: [{ calls: guarded }, { says: Done. }] }] }
  - name: expecting the text alone is not enough => the port is blocked
    script: [{ when: Go, then: [{ calls: throws, expect: { text: the port is blocked } }, { says: Done. }] }]
