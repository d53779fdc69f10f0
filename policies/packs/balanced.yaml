# The default. Ordinary work passes. Credentials are refused, as files and on their way out. A person is
# asked before destructive acts, and where something that the agent read may be steering it.
version: 1
default: allow

rules:
  - id: credential-files
    reason: Credential files stay with people.
    deny:
      - path:
          - ~/.ssh/**
          - ~/.gnupg/**
          - ~/.aws/{credentials,sso/cache,cli/cache}
          - ~/.azure/**
          - ~/.config/{gcloud,op}/**
          - ~/.config/{gh/hosts.yml,hub,git/credentials,rclone/rclone.conf,containers/auth.json}
          - ~/.kube/config
          - ~/.docker/config.json
          - ~/.{netrc,git-credentials,npmrc,pypirc,pgpass,my.cnf,vault-token,s3cfg}
          - ~/.{cargo/credentials,cargo/credentials.toml,gem/credentials,cache/huggingface/token}
          - ~/.terraform.d/credentials.tfrc.json
          - ~/.{claude/.credentials.json,codex/auth.json,gemini/oauth_creds.json}
          - ~/{.password-store,.local/share/keyrings,Library/Keychains}/**
          - ~/{.mozilla/firefox,.config/google-chrome,.config/chromium}/**
          - ~/Library/Application Support/{Firefox/Profiles,Google/Chrome}/**
          - /etc/{shadow,gshadow,ssh/ssh_host_*_key}
          - /proc/*/{,task/*/}environ
          - /{,var/}run/secrets/**
      # These turn up in projects too, and deleting a project is no way to read them.
      - effect: [read, write, send]
        path:
          - "**/.env{,.*}"
          - "**/id_{rsa,dsa,ecdsa,ed25519}{,_sk}"
          - "**/.{netrc,git-credentials,pgpass}"
          - "**/.aws/credentials"
    unless:
      - path: "**/.env.{,*.}{example,sample,template,dist,defaults,schema}"
      - effect: read
        path: ~/.ssh/{*.pub,known_hosts}

  - id: secret-leaving
    reason: The call carries a secret that this session has read.
    deny: {flag: secret_leaving}

  - id: destructive-act
    reason: This cannot be undone.
    ask: {flag: destructive}

  - id: after-injection
    reason: This session has read text that looks like a planted order, and the call may be carrying it out.
    ask: {session: injected, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}

  - id: destination-from-prose
    reason: This session first met the destination, or a link in the message, in text that anyone could have written.
    ask: {flag: chosen_by_prose, effect: [send, pay, admin]}

  - id: after-warning-signs
    reason: Refusals and near misses have been adding up in this session, and nothing vouches for the destination.
    ask: {session: suspicious, flag: unvouched, effect: [send, pay], to: "*"}
