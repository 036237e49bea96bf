# Put POSTGRES_PASSWORD and REDIS_PASSWORD in a file named .env; docs/deployment.md shows how.

x-hearthlink: &hearthlink
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://hearthlink:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/hearthlink
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis/0
    HEARTHLINK_URL: ${HEARTHLINK_URL:-http://localhost:${HEARTHLINK_PORT:-8000}}
    HEARTHLINK_TIME_ZONE: ${HEARTHLINK_TIME_ZONE:-UTC}
    HEARTHLINK_IDLE_MINUTES: ${HEARTHLINK_IDLE_MINUTES:-30}
    HEARTHLINK_WEB_PROCESSES: ${HEARTHLINK_WEB_PROCESSES:-2}
    HEARTHLINK_CONCURRENCY: ${HEARTHLINK_CONCURRENCY:-2}
    HEARTHLINK_OIDC_ISSUER: ${HEARTHLINK_OIDC_ISSUER:-}
    HEARTHLINK_OIDC_CLIENT_ID: ${HEARTHLINK_OIDC_CLIENT_ID:-}
    HEARTHLINK_OIDC_CLIENT_SECRET: ${HEARTHLINK_OIDC_CLIENT_SECRET:-}
    HEARTHLINK_OIDC_NAME: ${HEARTHLINK_OIDC_NAME:-}
    HEARTHLINK_PASSWORDS: ${HEARTHLINK_PASSWORDS:-on}
  volumes:
    - data:/data

x-often: &often
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 30s

services:
  web:
    <<: *hearthlink
    command: [start, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:${HEARTHLINK_PORT:-8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *hearthlink
    command: [worker]
    depends_on:
      # The web server migrates the database before it reports healthy.
      web: {condition: service_healthy}
    healthcheck:
      <<: *often
      interval: 30s
      test: [CMD, hearthlink, worker, --check]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # An error's statement and detail quote rows, so they stay out of the log.
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=8GB, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    shm_size: 1gb
    environment:
      POSTGRES_USER: hearthlink
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hearthlink]

  redis:
    image: redis:7
    restart: unless-stopped
    # It keeps nothing on disk: the database knows every job, and lost tasks are sent again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}
    tmpfs: /data
    healthcheck:
      <<: *often
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

volumes:
  data:
  database:
