name: a huge upload => the body of PUT https://a.test/ has 34000000 bytes, and `mockHttp` takes at most 32 MiB
extensions: [../ext/sender.ts]
mockHttp: [{ status: 204 }]
script: [{ when: /upload 34000000 }]
