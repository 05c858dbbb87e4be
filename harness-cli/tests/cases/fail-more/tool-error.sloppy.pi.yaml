extensions: [../ext/sloppy.ts]
tests:
  - { name: no result => `forgets` threw, script: [{ when: Go, then: [{ calls: forgets }, { says: Done. }] }] }
  - { name: a malformed result => `malformed` threw, script: [{ when: Go, then: [{ calls: malformed }, { says: Done. }] }] }
  - { name: an abort of its own => a real bug, script: [{ when: Go, then: [{ calls: gives-up }] }] }
  - { name: a throw before the user's abort => a real bug, script: [{ when: Go, then: [{ calls: gives-up, abort: true }] }] }
