extensions: [../ext/thrower.ts]
tests:
  - { name: "endless logging => bytes to stderr", script: [{ when: /spin log }] }
  - { name: "endless notifying => events came to more than", script: [{ when: /spin notify }] }
