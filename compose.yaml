# Interlock with its log in EventStoreDB and its read models in Postgres, for one machine. See docs/install.md.
name: interlock

services:
  interlock:
    build:
      context: .
      args:
        VERSION: ${VERSION:-devel}
    environment:
      INTERLOCK_DATABASE_URL: postgres://interlock@postgres/interlock?sslmode=disable
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for instance in .env}
      INTERLOCK_EVENTSTORE_URL: esdb://eventstore:2113?tls=false
      INTERLOCK_RUNNERS: ${INTERLOCK_RUNNERS:-0}
    ports:
      - 127.0.0.1:7420:7420
    volumes:
      - interlock:/var/lib/interlock
    depends_on:
      eventstore:
        condition: service_healthy
      postgres:
        condition: service_healthy
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m
    restart: unless-stopped

  # It has no TLS and no sign-in: whoever reaches its port can write to the log.
  eventstore:
    image: eventstore/eventstore:24.10.0-bookworm-slim
    user: eventstore
    environment:
      EVENTSTORE_CLUSTER_SIZE: "1"
      EVENTSTORE_INSECURE: "true"
      EVENTSTORE_RUN_PROJECTIONS: None
    ports:
      - 127.0.0.1:2113:2113
    volumes:
      - eventstore:/var/lib/eventstore
      - eventstore-logs:/var/log/eventstore
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:2113/health/live"]
      interval: 5s
      timeout: 5s
      retries: 24
    restart: unless-stopped

  postgres:
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: interlock
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, interlock]
      interval: 5s
      timeout: 5s
      retries: 24
    restart: unless-stopped

volumes:
  interlock:
  eventstore:
  eventstore-logs:
  postgres:
