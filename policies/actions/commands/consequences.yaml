# What a command does beyond this project. The first pattern that matches wins; patterns.py has the notation.
# A command that is not here has the consequences of its effects: what it sends, and where it writes.

free:
  - git config --get|--get-all|--get-regexp|--list|-l
  - git config get|list
  - crontab -l
  - gh|glab api graphql !*mutation*
  - gh|glab api -X=get|--method=get
  - gh|glab api !-X|--method|-f|-F|--field|--raw-field|--input
  - gh|glab search|status|browse|help
  - gh|glab * view|list|ls|status|diff|checks|watch|checkout|clone|download|get|trace|token
  - pnpm|yarn exec
  # The usual compilers, linters and test runners
  - >-
    npx|bunx|pnpx|uvx
    tsc|tsx|ts-node|eslint|prettier|biome|jest|vitest|mocha|playwright|cypress|turbo|nx|vite|next|webpack|prisma|ruff|mypy|pytest|black
    !--package|--from|--registry|--index-url
  - aws * describe-*|list-*|get-*|head-*|ls|tail|wait

# Whoever suggested these, they let someone in.
opens_access:
  - gh|glab repo edit|update --visibility=public
  - gh|glab ssh-key|gpg-key|deploy-key add
  - gh repo deploy-key add
  - gh api ... *user/keys|*/keys|*/collaborators/*|*/memberships/*|*/invitations !-X=delete|--method=delete
  - gh api ... private=false|visibility=public
  - ssh-copy-id
  - nc|ncat|netcat -e|-c|--exec|--sh-exec
  - aws iam create-access-key|create-login-profile|upload-ssh-public-key
  - aws s3api delete-public-access-block
  - aws s3api put-bucket-acl --acl=public-*
  - gcloud ... service-accounts keys create
  - gcloud ... add-iam-policy-binding --member=allusers,allauthenticatedusers
  - npm access ... public|status=public
  - heroku keys:add|access:add

# Sent to the project's own remote, unless the command names another.
own_remote:
  - git push|send-pack
  - gh|glab pr|mr|issue create|new|comment|note|edit|update|ready|close|reopen
  - gh|glab pr|mr review !--approve|-a
  - gh api ... */comments|*/replies|*/comments/*|*/labels|*/reactions !-X=delete|--method=delete
  - gh api graphql ... *resolvereviewthread*|*addpullrequestreview*reply*
  - gh|glab run|ci rerun|retry|cancel

grant:
  - gh|glab pr|mr review|approve
  - aws iam|sso-admin|lakeformation *
  - aws * add-permission|authorize-*|put-*-policy|put-*-acl|modify-*-attribute
  - gcloud|gsutil ... add-iam-policy-binding|set-iam-policy|iam|acl
  - az role|ad ... create|add|update|reset
  - kubectl|oc create rolebinding|clusterrolebinding|token|serviceaccount
  - npm|cargo|gem owner|access|team|token !ls|list
  - useradd|adduser|usermod|gpasswd|passwd|chpasswd|visudo
  - ufw allow|disable
  - ngrok|cloudflared|lt|localtunnel|bore|tmate

send:
  - gh|glab gist|snippet create|new|edit
  - gh|glab release create|upload|edit
  - npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|pdm|deno|jsr|vsce publish
  - twine upload
  - gem|docker|podman|helm|oras|crane push
  - aws s3 cp|sync|mv
  - aws s3api put-object
  - s3cmd put|sync
  - az storage blob|file upload|upload-batch
  - hf|huggingface-cli upload
  - croc|wormhole send
  - gsutil cp|rsync|mv
  - gcloud storage cp|rsync|mv
  - rclone|azcopy|mc copy|copyto|cp|sync|move|mirror
  - mail|mailx|sendmail|mutt|neomutt|msmtp|swaks

# These fetch a package if they must, and run it.
run:
  - npx|bunx|pnpx|uvx +
  - npm|pnpm|yarn|bun exec|dlx|x +
  - pipx|nix run +
  - uv tool run +

install:
  - npm|pnpm|yarn|bun add|install|i|in|create|init +
  - yarn global add +
  - pip|pipx|pipenv|conda|mamba|micromamba|gem|cargo|brew|nix|luarocks|cpanm|helm install|inject|reinstall +
  - uv pip|tool install +
  - uv run --with|--with-requirements|--index|--index-url
  - uv|poetry|pdm|rye|pixi|cargo|bundle|deno|dotnet add +
  - composer require +
  - go get|install +
  - go|deno run + !*.go|*.ts|*.js|.|./*
  - deno run ... http*
  - apt|apt-get|dnf|yum|zypper|apk|snap|flatpak|port|winget|choco|scoop install|add +
  - pacman|yay -S|-U
  - dpkg|rpm -i|--install
  - brew tap +
  - add-apt-repository|apt-key
  - helm repo|plugin add|install
  - docker|podman|nerdctl run|create|load +
  - gh extension|ext install
  - code|cursor --install-extension
  - claude|codex|gemini|openclaw mcp|plugin|plugins|extensions|skills ... add|install
  - git submodule add
  - npm|pnpm|yarn|bun|pip|uv install|i|ci|sync --registry|--index-url|--extra-index-url|--index

persist:
  - crontab|at|schtasks|update-ca-certificates
  - systemctl enable|link|edit
  - systemd-run
  - launchctl load|bootstrap|submit|enable
  - git config
  - git remote add|set-url
  - npm|pnpm|yarn|pip|poetry|conda|composer|bundle|gh config !get|list|ls|--show
  - go env -w
  - defaults write
  - security add-*

change:
  - gh|glab api
  - gh|glab * *
  - kubectl|oc apply|create|delete|edit|patch|replace|scale|set|label|annotate|expose|drain|cordon|taint|run|exec|cp
  - kubectl|oc rollout restart|undo
  - terraform|tofu|terragrunt|pulumi|cdk apply|destroy|import|up|deploy
  - helm upgrade|uninstall|rollback
  - aws * *
  - >-
    gcloud|az|doctl|heroku|fly|flyctl|vercel|netlify|wrangler|firebase|supabase|railway|stripe|twilio|vault|op|jira|slack
    ... create|add|set|put|update|edit|delete|rm|remove|deploy|publish|send|invite|share|transfer|write|*:add|*:set
