# Settings in version 1. Every later version must read this, so it never changes.
version: 1
home: /var/lib/gatewright
database_url_file: /run/secrets/database-url
fsync: yes
serve:
  policy: balanced
  listen: 0.0.0.0:8484
  allow_host: [a.example, b.example]
