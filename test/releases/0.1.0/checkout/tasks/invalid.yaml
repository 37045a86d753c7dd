spec: It has no test.
