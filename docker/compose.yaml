# An agent whose only way out is the gateway. docs/deploy.md has the steps.
name: gatewright

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-gateway: &gateway
  <<: *confined
  image: gatewright
  pull_policy: never
  restart: unless-stopped
  environment:
    GATEWRIGHT_KEY_FILE: /run/secrets/key
    GATEWRIGHT_PROXY_PASSWORD: ${PROXY_PASSWORD:-}
    GATEWRIGHT_LOG_FORMAT: json
  secrets: [key]
  volumes:
    - state:/var/lib/gatewright
    - ./config:/etc/gatewright:ro # the folder, since a mounted file does not follow an editor's rename
  networks: [inside, outside]

services:
  gateway:
    <<: *gateway
    command:
      - serve
      - --listen=0.0.0.0:8484
      - --allow-host=gateway
      - --config=/etc/gatewright/servers.json
      - --policy=/etc/gatewright/policy.yaml
      - --drain-timeout=25
    stop_grace_period: 45s

  authority:
    <<: *confined
    image: gatewright
    pull_policy: never
    entrypoint: [gatewright-authority, /run/secrets/ca-key]
    secrets: [ca-key]
    volumes: ["state:/var/lib/gatewright"]
    network_mode: none
    healthcheck: {disable: true}

  egress:
    <<: *gateway
    # `serve` names a session after the token's principal, so a token for `agent` shares this one.
    command: [proxy, "--listen=0.0.0.0:8486", --policy=/etc/gatewright/policy.yaml, --session=agent]
    healthcheck:
      test: [CMD, gatewright-health, "8486"]
    depends_on:
      authority: {condition: service_completed_successfully}

  agent:
    <<: *confined
    image: ${AGENT_IMAGE:-my-agent}
    environment:
      MCP_URL: http://gateway:8484/mcp
      MCP_TOKEN: ${MCP_TOKEN:-}
      HTTP_PROXY: &door http://agent:${PROXY_PASSWORD:-}@egress:8486
      HTTPS_PROXY: *door
      http_proxy: *door
      https_proxy: *door
      NO_PROXY: &direct gateway,gateway-2,localhost,127.0.0.1
      no_proxy: *direct
      NODE_USE_ENV_PROXY: "1"
      SSL_CERT_FILE: &certificate /run/secrets/ca
      CURL_CA_BUNDLE: *certificate
      REQUESTS_CA_BUNDLE: *certificate
      GIT_SSL_CAINFO: *certificate
      NODE_EXTRA_CA_CERTS: *certificate
    secrets: [ca]
    networks: [inside]
    depends_on:
      gateway: {condition: service_healthy}
      egress: {condition: service_healthy}

networks:
  inside:
    internal: true
    enable_ipv6: false
    driver_opts:
      # Without this, an internal network still reaches the host's own ports. It needs Docker 28.
      com.docker.network.bridge.gateway_mode_ipv4: isolated
  outside: {}

volumes:
  state: {}

secrets:
  key: {file: secrets/key}
  ca-key: {file: secrets/ca-key.pem}
  ca: {file: secrets/ca.pem}
