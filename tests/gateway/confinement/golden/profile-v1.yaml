version: 1
backend: container
image: "debian:stable-slim"
read:
  - ~/notes
  - "/srv/shared files"
write:
  - ~/work/site
stage:
  - ~/work/app
network:
  - api.github.com
  - "*.example.com:443"
  - "[::1]:8080"
env:
  - LANG
secrets:
  GITHUB_TOKEN: {hosts: [api.github.com]}
limits:
  memory: 512MiB
  processes: 64
  call_timeout: 60s
