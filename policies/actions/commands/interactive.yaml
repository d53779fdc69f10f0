# Whether a program takes commands from its input. patterns.py has the notation.
# Shells, interpreters, database clients and `ssh` that are given nothing else to run need no entry.

ignores its input:
  - python|pypy -V|-h
  - node|nodejs|tsx|ts-node -v|-h|--test|--run|--v8-options
  - perl|ruby|lua -v|-V|-h
  - php -v|-m|-i|-S|-h|--ini|--ri|--modules
  - psql -l|--list|-V
  - mysql|mariadb -V
  - sqlite -version|-help
  - ssh -N|-n|-f|-V|-G|-Q|-O
  - ssh git@*
  - redis-cli|valkey-cli --scan|--stat|--bigkeys|--latency|-v
  - mongosh|mongo|cqlsh --eval|-e|--execute|-f|--file

takes commands:
  - ipython|bpython|ptpython|irb|pry|pdb|ipdb|ghci|iex|erl|jshell|tclsh|nu|xonsh|pgcli|mycli|litecli !-c|-e
  - python -m=code,asyncio
  - python manage.py|*/manage.py shell|shell_plus|dbshell !-c|--command
  - django-admin|flask|poetry|pipenv|hatch|pixi|nix shell !-c|--command
  - rails console|c|dbconsole|db
  - deno|bun repl
  - gdb|lldb !-batch|--batch|-b
  - vi|vim|nvim|ex|ed|emacs|sftp|ftp|telnet|mosh !-c|-b|--batch|--headless
  - nc|ncat|netcat !-z
  - tmux attach|attach-session|a|new|new-session !-d
  - screen !-d|-X|-ls|-list
  - script !-c|--command
  - docker|podman|kubectl|oc attach
  - docker|podman|kubectl|oc ... run|debug ... sh|bash|zsh|/bin/*sh -i|--interactive|--stdin !-c
  - vagrant|fly|flyctl|gcloud ... ssh !-c|-C|--command
  - mongosh|mongo|cqlsh !*.js
  - aws ssm start-session

takes commands if it has no operand:
  - deno|r|tmux|nix-shell|duckdb !-c|-e|-f|-V|--run|--command
  - redis-cli|valkey-cli
  - claude|codex|gemini|opencode|copilot !-p|--print|--prompt|-v|-V|-h
