harmless:
  - aws * delete-tags|delete-*-tagging|untag-*
  - rclone -n

losses:
  - loses: objects in cloud storage
    instead: List what it would remove first, with the command's dry run.
    commands:
      - aws s3 rm|rb
      - aws s3 sync --delete
      - gsutil|s5cmd|s3cmd|mc|azcopy|b2 rm|rb|del|remove
      - gsutil rsync -d
      - gcloud storage rm
      - gcloud storage rsync --delete-unmatched-destination-objects
      - mc mirror --remove
      - azcopy sync --delete-destination
      - rclone sync|bisync|deletefile|cleanup|dedupe
  - loses: a resource at a cloud or hosting service
    commands:
      - aws kms schedule-key-deletion
      - aws * deregister-*|release-address|close-account|remove-account-*
      - az deployment ... create --mode=complete
      - doctl|linode-cli|hcloud|scw|vultr-cli|civo ... rm|del|rebuild
      - vercel|now rm|remove
      - vercel env|domains|dns|project|projects|blob rm|remove|del
      - railway down
      - fly|flyctl apps|volumes|volume|vol|machine|machines|m rm|remove
      - firebase database:remove|hosting:disable
      - vault secrets|auth disable
      - op item|document|vault rm|remove
      - gh|glab repo archive
      - gh|glab secret|variable remove
  - loses: what the request deletes on another machine
    commands:
      - gh|glab|az|stripe api|rest -X=delete|--method=delete
