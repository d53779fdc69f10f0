# Each file here is one family of programs. commands/patterns.py has the notation. A command that matches
# nothing is read by its verb, so `delete`, `destroy`, `purge` and `drop` need no entry.
#
#   harmless             passes, whatever any family's `losses` say
#   losses               is asked about
#   otherwise_harmless   passes unless it is among the `losses`, and is not read by its verb

harmless:
  - "* --help|-help|--usage|--generate-cli-skeleton"
  - "* --dry-run|-dry-run|--dryrun|--dry|--noop|--no-act|--simulate !--dry-run=none,false"
  - "* --what-if|--whatif|-WhatIf|--preview|--preview-only|--pretend|--validate-only"
  - "* help"
  - make|just|rake|zfs|zpool|gsutil|s3cmd|svn -n
  - lvremove|vgremove|pvremove|lvreduce -t|--test

otherwise_harmless:
  - man|tldr|info|whatis|apropos|pytest|jest|vitest|mocha|rspec|phpunit|tox|nox|code|open|xdg-open|vim|nvim|nano
  # Git has a reader of its own, and packages can be installed again.
  - git|apt|apt-get|aptitude|dnf|yum|apk|brew|snap|flatpak|pip|pipx|conda|gem|go|cargo|ccache|security|xattr|tmux
  - eslint|prettier|ruff|black|mypy|tsc|flake|pylint|shellcheck|rubocop
  - dpkg|pacman|zypper|rustup|nvm|pyenv|asdf|mise|composer|systemctl|service|launchctl|journalctl|pm2
  - npm|pnpm|yarn|bun uninstall|remove|rm|un|update|upgrade
  - mvn|mvnw ... dependency:*
  - defaults|ip|iptables|route
  - gh|glab cache|label|alias|extension
  - "* ... config|context|contexts|kubeconfig delete*|unset|remove"
  - "* --describe|--list|--check"

losses:
  - loses: the user's scheduled jobs
    instead: Save them first with `crontab -l`.
    commands: [crontab -r]
  - loses: a volume or a file system
    commands:
      - lvremove|vgremove|pvremove|lvreduce|newfs*
      - zfs destroy|rollback
      - zfs receive|recv -F
      - zpool labelclear
      - nvme format|sanitize
      - hdparm --security-erase|--security-erase-enhanced
      - badblocks -w
      - sfdisk --delete
      - sgdisk -d|--delete
      - lvm lvremove|vgremove|pvremove|lvreduce
      - dmsetup remove_all|wipe_table
      - cryptsetup luksformat|erase|lukserase|lukskillslot|luksremovekey
      - mdadm --zero-superblock
      - parted ... rm|mklabel|mktable
      - diskutil ... deletevolume|deletecontainer|partitiondisk|reformat
  - loses: the firewall's rules
    instead: Save them first, as `iptables-save` does.
    commands: [iptables|ip6tables -F|--flush, nft flush ruleset, ufw reset]
  - loses: the system's logs
    commands: [journalctl --vacuum-time|--vacuum-size|--vacuum-files]
  - loses: an account and its files
    commands: [userdel -r|--remove, deluser --remove-home|--remove-all-files]
  - loses: a key or a stored password
    commands:
      - gpg --delete-secret-keys|--delete-secret-and-public-keys|--delete-secret-key
      - pass|gopass rm|remove
      - security delete-keychain|delete-*-password|delete-identity
  - loses: a virtual machine
    commands: [virsh undefine|vol-delete|vol-wipe, vboxmanage unregistervm --delete, wsl --unregister]
  - loses: uncommitted work or history
    commands: [hg purge|strip, hg update|up -C|--clean, hg revert --no-backup, svn revert, jj op abandon,
      gh repo sync --force, gh codespace|cs delete]
