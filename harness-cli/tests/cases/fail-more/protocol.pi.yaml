extensions: [../ext/lifecycle.ts]
script: [{ when: Hello, then: [{ says: Hi. }] }]
tests:
  - { name: noise on the stream => ding, modes: [rpc, json], env: { FAULT: noise } }
  - { name: a result without its call => lost, env: { FAULT: unpaired } }
