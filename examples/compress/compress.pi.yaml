name: a long conversation is compressed once, across processes
modes: [print]
extensions: [compress.ts]
script:
  - when: The port is 8080
    then:
      # The reply depends on what the extension put in the request.
      - &compress-if-nudged
        if: { text: { $contains: The context is long } }
        then:
          # The reference is taken from the request too.
          captureRequest: { newest: '<ref>(m\d+)</ref>' }
          calls: compress
          with: { before: "{{newest}}", summary: port 8080 on staging }
        else: { says: Noted. }
  - when: The host is staging
    then: [*compress-if-nudged]
  - when: Anything else?
    then: [*compress-if-nudged, { says: Compressed. }]
  - when: Which port was it?
    then:
      - calls: recall
        with: { block: "0" }
        sees: { text: { $not: { $contains: The port is 8080 } } }
      - says: 8080.
expect:
  # Counts and bounds over the requests.
  requests:
    $count: { where: { text: { $contains: The context is long } }, is: 1 }
    $every: { messages: { $len: { $max: 8 } } }
  json:
    # The same over the state that the extension saved.
    ~/.pi/agent/sessions/*/*.compress.json:
      - blocks: { $len: { $min: 1, $max: 2 }, $last: { before: 4, summary: { $contains: "8080" } } }
    # A call that changes no state, found in Pi's session log.
    ~/.pi/agent/sessions/*/*.jsonl:
      - $contains: { message: { content: { $contains: { type: toolCall, name: recall } } } }
