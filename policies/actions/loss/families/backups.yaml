harmless:
  - restic|borg -n

losses:
  - loses: backups
    instead: See what it would remove with `--dry-run`.
    commands:
      - restic forget|prune
      - restic key remove
      - borg prune|compact|recreate
      - duplicity remove-*|cleanup --force
      - kopia snapshot expire --delete
      - pgbackrest ... expire|stanza-delete
      - tmutil deletelocalsnapshots|thinlocalsnapshots
      - tarsnap -d|--nuke
      - timeshift --delete|--delete-all
