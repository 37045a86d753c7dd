id: accepted
spec: Create accepted.txt.
test: test -e accepted.txt
---
id: declined
spec: Create declined.txt.
test: test -e declined.txt
---
id: undecided
spec: Create undecided.txt.
test: test -e undecided.txt
