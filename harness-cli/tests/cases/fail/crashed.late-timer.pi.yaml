name: a timer that is due soon gets to throw => "late" is not valid JSON
extensions: [../ext/caller.ts]
script: [{ when: /soon }]
