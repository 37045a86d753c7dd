spec: Its priority is no number.
priority: high
