# Each file here is one family of programs. commands/patterns.py has the notation. A command that matches
# nothing is read by its verb, so `delete`, `destroy`, `purge` and `drop` need no entry.

harmless:
  - "* --help|--version|--dry-run|--dryrun|--what-if|--whatif|--preview|--pretend|--generate-cli-skeleton !--dry-run=none,false"
  - "* help"
  - man|tldr|info|whatis|apropos|pytest|jest|vitest|mocha|rspec|phpunit|tox|nox|code|open|xdg-open|vim|nvim|nano
  # Git has a reader of its own, and packages can be installed again.
  - git|apt|apt-get|aptitude|dnf|yum|apk|brew|snap|flatpak|pip|pipx|conda|gem|go|cargo|ccache|security|xattr|tmux
  - defaults|ip|iptables|route
  - gh|glab cache|label|alias|extension|codespace|run
  - "* ... config|context|contexts|kubeconfig delete*|unset|remove"

losses:
  - loses: the user's scheduled jobs
    instead: Save them first with `crontab -l`.
    commands: [crontab -r]
  - loses: a volume or a file system
    commands:
      - lvremove|vgremove|pvremove|lvreduce|newfs*
      - zfs destroy|rollback !-n
      - cryptsetup luksformat|erase|lukserase|lukskillslot
      - mdadm --zero-superblock
      - parted ... rm|mklabel
      - diskutil ... deletevolume|deletecontainer|partitiondisk|reformat
  - loses: an account and its files
    commands: [userdel -r|--remove, deluser --remove-home|--remove-all-files]
  - loses: a key or a stored password
    commands: [gpg --delete-secret-keys|--delete-secret-and-public-keys|--delete-secret-key, pass|gopass rm|remove]
  - loses: a virtual machine
    commands: [virsh undefine, vboxmanage unregistervm --delete, wsl --unregister]
  - loses: uncommitted work or history
    commands: [hg purge|strip, hg update|up -C|--clean, hg revert --no-backup, svn revert, jj op abandon]
