name: the extension swallows the error => no reply of `mockHttp` serves POST https://a.test/
extensions: [../ext/caller.ts]
mockHttp: []
script: [{ when: "/fetch https://a.test/" }]
