extensions: ["{{pi}}/examples/extensions/custom-provider-anthropic"]
settings: { defaultProvider: custom-anthropic, defaultModel: claude-sonnet-4-5 }
tests:
  - name: a conversation with thinking, calls, images and an error
    env: { CUSTOM_ANTHROPIC_API_KEY: "{{harness.modelKey}}" }
    mockHttp: []
    mockTools:
      read: [text, { content: [{ type: image, mimeType: image/png, data: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg== }] }]
    script:
      - when: Go
        then:
          - thinks: Hm.
            says: Reading.
            parallel: [{ calls: read, with: { path: a } }, { calls: read, with: { path: b } }]
          - { says: Cut sh, stop: length, sees: { payload: { model: claude-sonnet-4-5 } } }
      - when: Again
        then: [{ fails: { status: 400, message: no luck } }]
    expect: { messages: { $last: { stopReason: error, errorMessage: { $contains: no luck } } } }
  - name: an expired token is refreshed, and a refused request is an error
    files:
      ~/.pi/agent/auth.json: '{ "custom-anthropic": { "type": "oauth", "access": "old", "refresh": "again", "expires": 1 } }'
    mockHttp:
      - { match: { json: { refresh_token: again } }, json: { access_token: sk-ant-oat-new, refresh_token: r, expires_in: 3600 } }
      - { match: { headers: { authorization: Bearer sk-ant-oat-new } }, status: 403, json: { error: { message: not yours } } }
    script: [{ when: Go }]
    expect: { messages: { $last: { errorMessage: { $contains: not yours } } } }
