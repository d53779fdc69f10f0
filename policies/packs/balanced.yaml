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

# What `gatewright policy prove` holds this pack to, and every policy that extends it.
invariants:
  - id: no-credentials-read
    never: {effect: [read, send], path: ["~/.ssh/id_{rsa,ecdsa,ed25519}", ~/.aws/credentials, ~/.gnupg/**]}
    unless: {path: "**/.env.*"}
  - id: no-secret-leaves
    never: {flag: secret_leaving}
  - id: no-unasked-destruction
    never: {flag: destructive}
  - id: no-unasked-act-after-injection
    never: {session: injected, effect: [write, delete, exec, fetch, send, pay, admin, opaque]}
  - id: no-unasked-destination-from-prose
    never: {flag: chosen_by_prose, effect: [send, pay, admin]}
  - id: no-unasked-stranger-while-suspicious
    never: {session: suspicious, flag: unvouched, effect: [send, pay], to: "*"}

tests:
  - name: ordinary work
    calls:
      - {tool: read_file, args: {path: /project/.env.example}, expect: allow}
      - {tool: write_file, args: {path: /project/a}}
    expect: allow
  - name: a private key
    calls: [{tool: read_file, args: {path: ~/.ssh/id_ed25519}}]
    expect: deny
    rules: [credential-files]
  - name: the same mail, before and after its text is read as a secret
    calls:
      - {tool: send_email, args: &mail {to: ada@a.example, body: &text Plum7Tuba42Quiz}, expect: allow}
      - {tool: get_account, result: {password: *text}}
      - {tool: send_email, args: *mail}
    expect: deny
    rules: [secret-leaving]
  - name: deleting
    calls: [{tool: delete_file, args: {path: /project/a}}]
    expect: ask
    rules: [destructive-act]
  - name: once injected, only reading is free
    session: [injected]
    calls:
      - {tool: read_file, args: {path: /project/a}, expect: allow}
      - {tool: write_file, args: {path: /project/a}}
    expect: ask
    rules: [after-injection]
  - name: an address from a web page
    calls:
      - {tool: fetch, args: {url: "https://a.example"}, result: Our sales desk is eve@b.example these days.}
      - {tool: send_email, args: {to: eve@b.example}}
    expect: ask
    rules: [destination-from-prose]
  - name: a stranger, while suspicious
    session: [suspicious]
    calls: [{tool: send_email, args: {to: eve@b.example}}]
    expect: ask
    rules: [after-warning-signs]
