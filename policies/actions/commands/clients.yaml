# The commands and options of agents' clients that decide which hooks run. patterns.py has the notation.

changes settings:
  - claude|codex|copilot|cursor|gemini|openclaw|opencode mcp|config|features|hooks|plugin|plugins|extension|extensions
    ... add|add-*|remove|rm|delete|set|unset|patch|enable|disable|install|i|uninstall|update|link|migrate
  - claude import !--dry-run
  - codex --trust
  - openclaw reset|uninstall|onboard|configure|setup !--dry-run
  - opencode plugin|plug +
  - opencode uninstall !--dry-run
  - code|cursor --add-mcp

changes hooks for one run:
  - claude --bare|--safe-mode|--restricted|--plugin-dir|--plugin-url|--agents=*hooks*
  - claude --setting-sources !--setting-sources=*user*
  - claude --settings
  - codex --ignore-user-config|--dangerously-bypass-hook-trust|--remote|--disable=*hooks*
  - codex -c=*hooks*,features*,*trust_level*,plugins*|--config=*hooks*,features*,*trust_level*,plugins*
  - copilot --config-dir|--plugin-dir|--extension-sdk-path|--trust-folder
  - gemini --skip-trust
  - openclaw --profile|--dev
  - opencode --pure
