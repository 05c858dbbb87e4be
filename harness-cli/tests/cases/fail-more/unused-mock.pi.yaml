name: a fake pi that is never called => never called
mockPi: [{ output: unheard }]
expect: {}
