tests:
  - { name: a run that never starts => 1 reply left, extensions: [../ext/lifecycle.ts], script: [{ when: /flags, then: [{ says: Hi. }] }] }
  - { name: a child that never came => no child agent's first request matched, children: [{ then: [{ says: Hi. }] }], expect: {} }
