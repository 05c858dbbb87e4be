extensions: [../ext/sender.ts]
mockHttp: []
tests:
  - { name: a body that never ends => serves POST https://a.test/upload, script: [{ when: /begin }] }
  - { name: a body that is given up => serves POST https://a.test/upload, script: [{ when: /abandon }] }
  - { name: a request that is never sent => serves POST https://a.test/upload, script: [{ when: /forget }] }
  - { name: during the shutdown => serves GET https://a.test/bye, modes: [session, rpc], script: [{ when: /farewell }] }
  - { name: in a worker => serves GET https://a.test/work, script: [{ when: /worker }] }
  - { name: a proxy => cannot open a proxy's tunnel, script: [{ when: /tunnel }] }
  - { name: a server that speaks first => answers only HTTP/1, script: [{ when: /listen }] }
  - { name: a reply fits => cannot answer a WebSocket, mockHttp: [{ body: hello }], script: [{ when: /socket }] }
