# Redis and two workers. See docs/several-machines.md.
#
#   export REDIS_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f docker/compose.yaml up --build --detach
#   REDIS_URL=redis://:$REDIS_PASSWORD@localhost:6379 nightjar run
name: nightjar

services:
  redis:
    image: redis:7
    # It holds no truth, so it saves nothing.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?Set REDIS_PASSWORD to letters and digits}
      - --save
      - ""
    # Whoever can write to Redis can run code on the workers. Open it only to a network that you trust.
    ports: ["127.0.0.1:6379:6379"]
    restart: unless-stopped

  worker:
    build: { context: .., dockerfile: docker/worker.Dockerfile }
    command: [--jobs, "2"]
    deploy: { replicas: 2 }
    depends_on: [redis]
    environment:
      REDIS_URL: redis://:${REDIS_PASSWORD}@redis:6379
      # Taken from your shell. Add what `key_env` and `sandbox.env` name.
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    # bubblewrap makes namespaces and mounts /proc, which Docker's defaults forbid.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    init: true
    # Time to hand over the work so far.
    stop_grace_period: 30s
    # Each worker takes a folder of its own here.
    volumes: [cache:/home/node/.cache]
    restart: unless-stopped

volumes:
  cache:
