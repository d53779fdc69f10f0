# Adds PostgreSQL and a second replica:  docker compose -f compose.yaml -f compose.replicas.yaml up

x-replica: &replica
  environment: &database
    GATEWRIGHT_DATABASE_URL_FILE: /run/secrets/database-url
  secrets: [database-url]
  networks: [storage]
  depends_on:
    database: {condition: service_healthy}

services:
  gateway:
    <<: *replica
    hostname: gateway

  egress:
    <<: *replica
    # It writes the same chain. With that host name too, Docker would resolve `gateway` to both.
    environment: {<<: *database, GATEWRIGHT_REPLICA: gateway}

  gateway-2:
    <<: *replica
    extends: {file: compose.yaml, service: gateway}
    hostname: gateway-2 # which `serve` accepts as a Host, being the machine's name
    volumes: ["state-2:/var/lib/gatewright"]

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gatewright
      POSTGRES_PASSWORD_FILE: /run/secrets/database-password
    secrets: [database-password]
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [storage]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gatewright]
      interval: 5s

networks:
  storage: {internal: true}

volumes:
  state-2: {}
  database: {}

secrets:
  database-password: {file: secrets/database-password}
  database-url: {file: secrets/database-url}
