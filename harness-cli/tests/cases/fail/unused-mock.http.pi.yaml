name: no request comes => no request came
mockHttp: [{ body: unused }]
script: [{ when: Hi, then: [{ says: Hello. }] }]
