extensions: [ext/thrower.ts]
tests:
  - { name: endless logging, script: [{ when: /spin log }] }
  - { name: endless notifying, script: [{ when: /spin notify }] }
