modes: [session, rpc]
extensions: [../ext/caller.ts]
tests:
  - name: each client gets the reply that matches, also through a wrapped fetch
    mockHttp:
      - { match: { url: { $contains: /pieces } }, body: [one, " two"] }
      - { match: { url: { $contains: /cut } }, body: half, fails: cut }
      - { match: { url: { $contains: /stall } }, fails: stall }
      - { match: { url: { $contains: /refused } }, fails: refused }
      - { status: 404, json: { gone: true } }
    script:
      - { when: "/get https://a.test/pieces", expect: { ui: [{ args: [one two] }] } }
      - { when: "/get http://a.test/other", expect: { ui: [{ args: ['{"gone":true}'] }], http: [{ status: 404 }] } }
      - { when: "/fetch https://a.test/cut", expect: { ui: &failed [{ args: [failed] }] } }
      - { when: "/hurry https://a.test/stall", expect: { ui: *failed } }
      - { when: "/fetch https://a.test/refused", expect: { ui: *failed, http: [{ status: null }] } }
      - when: /wrap
      - when: /fetch https://a.test/pieces
        expect: { http: [{ method: POST, json: { n: 1 }, headers: { x-wrapped: "yes" } }] }
  - name: the clock fires what falls due in order, and what still runs is a leak
    clock: 2031-05-01T12:00:00Z
    script:
      - when: /tick
      - { do: advance, ms: 59999, expect: { ui: [] } }
      - { do: advance, ms: 60001, expect: { ui: [{ args: ["2031-05-01T12:01:00.000Z"] }, { args: ["2031-05-01T12:02:00.000Z"] }] } }
    expect: { leaks: [{ kind: timer, what: an interval of 60000 ms, at: { $contains: "caller.ts:" } }] }
  - name: a run that a child process starts belongs to the wait after it
    script:
      - when: /job
      - do: wait
        until: { messages: { $last: { text: Good. } } }
        then: [{ says: Good., sees: { text: The job is done } }]
