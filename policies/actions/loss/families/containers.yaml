harmless:
  # Their controller makes them again.
  - kubectl|oc delete pod|pods|po|pod/*|job|job/* !--all|-A|--all-namespaces
  - docker|podman builder|buildx|image|network prune

otherwise_harmless:
  - kubectl|oc auth|label|annotate|rollout|scale|top|config

losses:
  - loses: the data in container volumes
    instead: Stop the containers and keep the volumes, as `docker compose down` does.
    commands:
      - docker|podman|nerdctl compose down|rm -v|--volumes
      - docker-compose|podman-compose down|rm -v|--volumes
      - docker|podman|nerdctl volume rm|remove|prune
      - docker|podman|nerdctl system prune --volumes|-a|--all
      - docker|podman|nerdctl rm -v|--volumes
      - docker|podman|nerdctl container rm -v|--volumes
      - podman system reset
      - podman machine rm|reset
      - docker stack|secret rm|remove
      - docker swarm leave --force|-f
      - supabase stop --no-backup
  - loses: resources in a cluster
    instead: See what it would remove with `--dry-run=server`.
    commands:
      - kubectl|oc|k delete
      - kubectl|oc replace --force
      - kubectl|oc apply --prune|--force
      - kubectl|oc drain --force|--delete-emptydir-data
      - helm uninstall|delete|del|un
      - flux uninstall
      - istioctl uninstall --purge
      - kubeadm reset
      - talosctl reset
      - nomad ... stop -purge
      - k3s-uninstall.sh|rke2-uninstall.sh
