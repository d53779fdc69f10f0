# Commands that print secrets. patterns.py has the notation.

# Variables, with their names
environment:
  - docker|podman compose config|convert !-q|--quiet|--services|--volumes|--images|--profiles
  - docker-compose config !-q|--quiet|--services|--volumes|--images|--profiles
  - docker|podman|kubectl|oc ... exec ... env|printenv
  - heroku config
  - railway variables
  - direnv export|dump
  - systemctl show-environment

# A token that can be told by its shape or its field, and so can be hidden
credential:
  - gh|glab auth token
  - gh|glab auth status -t|--show-token
  - gcloud auth ... print-access-token|print-identity-token
  - az account get-access-token
  - aws configure export-credentials
  - aws sts get-session-token|assume-role|get-federation-token
  - git credential*|credential-* fill|get
  - heroku auth:token
  - fly|flyctl auth token
  - vault print token
  - kubectl|oc create token
  - npm|pnpm|yarn config get *_auth*

# A value that may look like anything
raw credential:
  - aws configure get *secret*|*token*
  - aws secretsmanager get-secret-value|batch-get-secret-value
  - aws ssm get-parameter* --with-decryption
  - aws ecr|ecr-public get-login-password
  - gcloud secrets versions access
  - az keyvault secret show|download
  - kubectl|oc get secret|secrets|secret/*|secrets/* -o=yaml,json*,go-template*|--output=yaml,json*,go-template*
  - kubectl|oc config view --raw|--flatten
  - oc whoami -t|--show-token
  - vault kv get
  - vault read secret/*|kv/*
  - op read
  - op item get --reveal
  - bw get password|item|notes
  - pass|gopass show
  - doppler secrets get|download
  - security find-generic-password|find-internet-password -w|-g
  - security dump-keychain|export
  - security -i
  - secret-tool lookup
  - gpg --export-secret-keys|--export-secret-key|--export-secret-subkeys
  - sops -d|--decrypt
  - ansible-vault view
  - heroku config:get *secret*|*key*|*token*|*pass*
